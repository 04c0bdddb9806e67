// A host that is busy, blocked, reloaded or patched gets the same results as any other.

import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { reaper, run, spawn } from 'procguard';
import { afterEach, expect, test, vi } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { block, blockUntil } from './blocking.mjs';

afterEach(() => expect(reaper.list()).toEqual([]));

test('a command is idle if its input is late while the loop turns', async () => {
  const result = await run('cat', [], { input: new PassThrough(), idleTimeout: 200 });
  expect(result.outcome).toBe('idle-timeout');
});

test('the loop turns between the chunks of a flood that onOutput is slow to take', async () => {
  const controller = new AbortController();
  let chunks = 0;
  let inThisTurn = 0;
  let most = 0;
  const onOutput = () => {
    if (inThisTurn++ === 0) setImmediate(() => (inThisTurn = 0));
    most = Math.max(most, inThisTurn);
    if (++chunks === 20) setTimeout(() => controller.abort());
    block(5);
  };
  const result = await run('yes', [], { onOutput, signal: controller.signal, maxOutput: 0 });
  expect(result.outcome).toBe('aborted');
  // libuv reads a pipe up to 32 times in one turn.
  expect(most).toBeLessThanOrEqual(32);
});

test.for([
  ['child_process', plainSpawn],
  ['procguard', spawn],
])('under %s, a busy host gets data and messages before the exit', async ([, start]) => {
  for (let round = 0; round < 5; round++) {
    const stdio = ['ignore', 'pipe', 'ignore', 'ipc'];
    const child = start('sh', ['-c', 'echo out; echo 1 >&3'], { stdio });
    const seen = [];
    child.stdout.on('data', () => seen.push('data'));
    for (const event of ['message', 'exit']) child.on(event, () => seen.push(event));
    blockUntil(() => !isAlive(child.pid));
    // Leaves time for the news of the exit to be queued.
    block(30);
    await once(child, 'close');
    await child.ended;
    expect([seen.slice(0, 2).sort(), seen[2]]).toEqual([['data', 'message'], 'exit']);
  }
});

test('timeouts fire and exits arrive while the timers are faked', async (context) => {
  vi.useFakeTimers();
  context.onTestFinished(() => vi.useRealTimers());
  const limited = spawn('sleep', ['600'], { timeout: 20 });
  const onTerminal = spawn('true', { terminal: 'inherit' });
  const runs = [{ timeout: 20 }, { idleTimeout: 100, input: new PassThrough() }].map((options) =>
    run('sleep', ['600'], options),
  );
  expect(await limited.exited).toEqual({ code: null, signal: 'SIGTERM' });
  expect(await onTerminal.exited).toEqual({ code: 0, signal: null });
  const outcomes = (await Promise.all(runs)).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['timeout', 'idle-timeout']);
  await Promise.all([limited.ended, onTerminal.ended]);
});

test('a stream that is the input of two runs goes on when the first has ended', async () => {
  const input = new PassThrough();
  const first = run('head', ['-1'], { input });
  const all = run('cat', [], { input });
  input.write('one\n');
  expect((await first).stdout).toBe('one\n');
  input.end('two\n');
  expect((await all).stdout).toBe('one\ntwo\n');
});

test('loading the module afresh adds no listener, and leaves no open handle', async (context) => {
  const host = startScenario(
    context,
    {},
    async ({ require, report }) => {
      // This is how test runners look for open handles.
      const resources = new Map();
      const hook = require('node:async_hooks').createHook({
        init: (id, type, _, resource) =>
          type !== 'PROMISE' && resources.set(id, { type, held: new WeakRef(resource) }),
        destroy: (id) => resources.delete(id),
      });
      hook.enable();
      const listeners = [];
      for (let copy = 0; copy < 20; copy++) {
        for (const key of Object.keys(require.cache)) delete require.cache[key];
        await require('procguard').run('echo', [], { onOutput() {} });
        listeners.push(process.eventNames().flatMap((name) => process.listeners(name)).length);
      }
      for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(globalThis.gc);
      await new Promise(setImmediate);
      const isOpen = ({ held }) => held.deref() && held.deref().hasRef?.() !== false;
      const types = (list) => [...new Set(list.map(({ type }) => type))];
      const all = [...resources.values()];
      report({ seen: { listeners, open: types(all.filter(isOpen)), known: types(all) } });
    },
    { nodeFlags: ['--expose-gc'] },
  );
  const { listeners, open, known } = await host.next('seen');
  expect(listeners).toEqual(Array(20).fill(listeners[0]));
  expect(known).toContain('procguard');
  expect(open).toEqual([]);
});

test("without the addon, ours can stand in for Node's spawn", async (context) => {
  const scenario = async ({ procguard, require, report }) => {
    const childProcess = Object.assign(require('node:child_process'), { spawn: procguard.spawn });
    const { exited } = childProcess.spawn('sh', ['-c', 'exit 3']);
    report({ codes: [(await exited).code, (await procguard.run('false')).exitCode] });
  };
  const host = startScenario(context, {}, scenario, { nodeFlags: ['--no-addons'] });
  expect(await host.next('codes')).toEqual([3, 1]);
});
