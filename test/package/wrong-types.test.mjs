// An argument of a wrong type is a TypeError that names it, in every entry point.
import { spawnSync } from 'node:child_process';
import procguard from 'procguard';
import { defineServices, openLedger } from 'procguard/ledger';
import { GuardedStdioTransport } from 'procguard/mcp';
import * as pty from 'procguard/pty';
import { afterEach, expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';

const { probe, reaper, run, runSync, startJob } = procguard;
const NO_FIELDS = ['ready', 7, true, /ready/, ['A=1'], new Map([['A', '1']]), Promise.resolve({})];
const NO_ARRAYS = ['-l', 7, {}, new Set(['-l'])];
const STARTERS = ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork'];

afterEach(() => expect(reaper.list()).toEqual([]));

async function ended(guard) {
  await guard.ended;
  return guard;
}

const job = () => ended(startJob('true'));
const terminal = () => ended(pty.spawn('true', []));
const ledger = (context) => openLedger({ dir: scratchDirectory(context), owner: 'test' });
const services = () => defineServices({ script: '/absent', kinds: { a: { args: [] } } });

test.for([
  ...[...STARTERS, 'run', 'runSync', 'startJob'].map((name) => [
    name,
    'options.env',
    NO_FIELDS,
    (env) => procguard[name]('true', { env }),
  ]),
  ['probe', 'options.env', NO_FIELDS, (env) => probe('true', [], { env, parse: String })],
  ['pty.spawn', 'options.env', NO_FIELDS, (env) => pty.spawn('true', [], { env })],
  [
    'the MCP transport',
    'server.env',
    NO_FIELDS,
    (env) => new GuardedStdioTransport({ command: 'true', env }),
  ],
  [
    'the MCP transport',
    'server.stderr',
    [true],
    (stderr) => new GuardedStdioTransport({ command: 'true', stderr }),
  ],
  ...[run, runSync, startJob, probe].flatMap((call) => [
    [call.name, 'args', NO_ARRAYS, (args) => call('true', args, { parse: String })],
    [call.name, 'options', NO_FIELDS, (options) => call('true', [], options)],
  ]),
  ['run', 'options.spare', NO_FIELDS, (spare) => run('true', { spare })],
  ['run', 'options.resources', NO_FIELDS, (resources) => run('true', { resources })],
  ['wrap', 'options', NO_FIELDS, (options) => procguard.wrap('true', [], options)],
  ['waitFor', 'until', NO_FIELDS, async (until) => (await job()).waitFor(until)],
  ['stop', 'options', NO_FIELDS, async (options) => (await job()).stop(options)],
  [
    'stop',
    'options.killSignal',
    [true, {}],
    async (killSignal) => (await job()).stop({ killSignal }),
  ],
  ['stopAll', 'options', NO_FIELDS, (options) => reaper.stopAll(options)],
  ['onData', 'listener', NO_FIELDS, async (listener) => (await terminal()).onData(listener)],
  [
    'pty.spawn',
    'options.flowControlPause',
    [7],
    (flowControlPause) => pty.spawn('true', [], { flowControlPause }),
  ],
  ['listProcesses', 'options', NO_FIELDS, procguard.listProcesses],
  ['listeningPorts', 'query', NO_FIELDS, procguard.listeningPorts],
  ['prune', 'options', NO_FIELDS, (options, context) => ledger(context).prune(options)],
  ['services.stop', 'options', NO_FIELDS, (options) => services().stop(options)],
])('%s names a wrong %s', async ([, name, values, call], context) => {
  for (const value of values) {
    await expect(async () => call(value, context)).rejects.toMatchObject({
      name: 'TypeError',
      code: 'ERR_INVALID_ARG_TYPE',
      message: expect.stringContaining(`"${name}"`),
    });
  }
});

test('an env that means something to Node means the same here', () => {
  class Settings {
    A = '1';
  }
  const envs = [null, false, new Settings(), Object.create({ A: '1' }), { __proto__: null, A: 1 }];
  const printed = (start) =>
    envs.map((env) => `${start('/bin/sh', ['-c', 'echo $A $HOME'], { env }).stdout}`);
  expect(printed(procguard.spawnSync)).toEqual(printed(spawnSync));
});
