import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { wrap } from 'procguard';
import { describe, expect, test } from 'vitest';
import { numbersOf } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

function runWrapped(file, args, options) {
  const wrapped = wrap(file, args);
  return spawnSync(wrapped.command, wrapped.args, {
    encoding: 'utf8',
    timeout: 30_000,
    ...options,
  });
}

async function startWrapped(context, shape, { parameter, detached, ...options } = {}) {
  const tree = specimen(context, shape, parameter);
  const { command, args } = wrap(...tree.command, options);
  const wrapper = spawn(command, args, { detached, stdio: 'ignore' });
  const exited = once(wrapper, 'exit');
  await tree.ready();
  return { tree, wrapper, exited };
}

test('stdio, further descriptors, the directory and the environment pass through', (context) => {
  const cwd = scratchDirectory(context);
  const script = 'cat; pwd >&2; echo "$WORD" >&3';
  const env = { PATH: process.env.PATH, WORD: 'three' };
  const stdio = Array(4).fill('pipe');
  const { output, status } = runWrapped('sh', ['-c', script], { input: 'one', cwd, env, stdio });
  expect([status, ...output]).toEqual([0, null, 'one', `${cwd}\n`, 'three\n']);
});

if (process.platform === 'linux') {
  // A sanitized keeper handles the faults from before its first line.
  test('every ignored signal but SIGCHLD and the faults stays ignored', () => {
    const show = ['grep', ['^SigIgn', '/proc/self/status']];
    const ignoredBy = (file, args) =>
      spawnSync('env', ['--ignore-signal', '--default-signal=CHLD,BUS,FPE,SEGV', file, ...args], {
        encoding: 'utf8',
      }).stdout;
    const { command, args } = wrap(...show);
    expect(ignoredBy(...show)).toMatch(/^SigIgn:\s+f/);
    expect(ignoredBy(command, args)).toBe(ignoredBy(...show));
  });
}

test('arguments arrive as given', () => {
  const word = fc.oneof(
    fc.constantFrom('', '--', '-h', '--help', '$HOME', '"', '\n'),
    fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('\0')),
  );
  const arrive = (words) => {
    const { stdout } = runWrapped('printf', ['%s\\0', 'first', ...words]);
    expect(stdout.split('\0').slice(1, -1)).toEqual(words);
  };
  fc.assert(fc.property(fc.array(word), arrive), { seed: 1, numRuns: 25 });
});

test.for([
  ['exit 0', 0, null],
  ['exit 255', 255, null],
  ['kill -TERM $$', null, 'SIGTERM'],
  ['kill -KILL $$', null, 'SIGKILL'],
  ['kill -PIPE $$', null, 'SIGPIPE'],
  ['ulimit -c 0; kill -SEGV $$', null, 'SIGSEGV'],
])('the status of "%s" is mirrored', ([script, status, signal], context) => {
  const cwd = scratchDirectory(context);
  expect(runWrapped('sh', ['-c', script], { cwd })).toMatchObject({ status, signal });
});

test('a command that cannot run gives the status that a shell would, and is named', (context) => {
  const text = join(scratchDirectory(context), 'text');
  writeFileSync(text, '');
  expect(runWrapped('no-such-program')).toMatchObject({
    status: 127,
    stderr: expect.stringContaining('no-such-program'),
  });
  expect(runWrapped(text)).toMatchObject({ status: 126, stderr: expect.stringContaining(text) });
});

test('neither wrapper nor keeper holds a pipe that the command has closed', async (context) => {
  const tree = specimen(context, 'lone');
  const { command, args } = wrap('sh', [
    '-c',
    'exec "$@" >&- 2>&- 3>&-',
    'sh',
    ...tree.command.flat(),
  ]);
  const wrapper = spawn(command, args, { stdio: Array(4).fill('pipe') });
  await Promise.all(wrapper.stdio.slice(1).map((stream) => stream.toArray()));
  await tree.ready();
  expect(tree.alive).toBe(true);
});

describe.for([false, true])('with detached: %s', (detached) => {
  test('signals to the wrapper reach the command once each', async (context) => {
    const { tree, wrapper } = await startWrapped(context, 'witness', {
      detached,
      gracePeriod: FOREVER,
    });
    const signals = ['SIGUSR1', 'SIGINT', 'SIGHUP', 'SIGQUIT', 'SIGWINCH', 'SIGUSR2', 'SIGTERM'];
    for (const [index, signal] of signals.entries()) {
      wrapper.kill(signal);
      await tree.logged('signal', index + 1);
    }
    expect(tree.signals().slice(0, signals.length)).toEqual(numbersOf(...signals));
  });

  test('SIGKILL to the wrapper ends the tree', async (context) => {
    const { tree, wrapper } = await startWrapped(context, 'daemon', { detached });
    wrapper.kill('SIGKILL');
    await tree.gone();
    await untilGone(tree.parent);
  });
});

describe('when the command exits by itself', () => {
  test('leftovers are stopped by default, before the wrapper exits', async (context) => {
    const { tree, wrapper, exited } = await startWrapped(context, 'quitter', { parameter: 7 });
    wrapper.kill('SIGUSR1');
    expect(await exited).toEqual([7, null]);
    expect(tree.alive).toBe(false);
  });

  test("leftovers are let go with 'release'", async (context) => {
    const { tree, exited } = await startWrapped(context, 'leader-gone', { leftovers: 'release' });
    expect(await exited).toEqual([0, null]);
    await untilGone(tree.parent);
    expect(tree.alive).toBe(true);
  });

  test("the keeper stays for leftovers with 'keep', and no longer", async (context) => {
    const { tree, exited } = await startWrapped(context, 'leader-gone', { leftovers: 'keep' });
    expect(await exited).toEqual([0, null]);
    expect([tree.alive, isAlive(tree.parent)]).toEqual([true, true]);
    await tree.end();
    await untilGone(tree.parent);
  });
});

test("execa's escalation ends the whole tree", async (context) => {
  const tree = specimen(context, 'deep');
  const { command, args } = wrap(...tree.command, { gracePeriod: 20 });
  const subprocess = execa(command, args, { forceKillAfterDelay: 50, reject: false });
  await tree.ready();
  subprocess.kill();
  expect(await subprocess).toMatchObject({ signal: 'SIGKILL' });
  await tree.gone();
});

test('a command line whose host is gone leaves nothing running', async (context) => {
  const tree = specimen(context, 'deaf');
  const host = startScenario(
    context,
    { command: tree.command },
    ({ procguard, command, report }) => {
      report({ wrapped: procguard.wrap(...command, { gracePeriod: 0 }) });
    },
  );
  const { command, args } = await host.next('wrapped');
  await host.status;
  const [code] = await once(spawn(command, args, { stdio: 'ignore' }), 'exit');
  expect(code).not.toBe(0);
  await tree.gone();
});

test('a wrapper whose keeper was stopped still reports the exit', async (context) => {
  const { tree, exited } = await startWrapped(context, 'stops-keeper');
  expect(tree.events('sent')).toHaveLength(1);
  await tree.end();
  expect(await exited).toEqual([0, null]);
});

test('a wrapper whose keeper is killed ends the command and fails', async (context) => {
  const { tree, exited } = await startWrapped(context, 'grandchild', { gracePeriod: 20 });
  process.kill(tree.parent, 'SIGKILL');
  expect(await exited).not.toEqual([0, null]);
  expect(tree.alive).toBe(false);
});

test.for([
  [[], TypeError, /file/],
  [[''], TypeError, /file/],
  [['a\0b'], TypeError, /file/],
  [['true', 'text'], TypeError, /args/],
  [['true', ['a\0b']], TypeError, /args/],
  [['true', [], { gracePeriod: -1 }], RangeError, /gracePeriod/],
  [['true', [], { leftovers: 'wait' }], TypeError, /leftovers/],
])('wrap refuses %j', ([call, kind, message]) => {
  expect(() => wrap(...call)).toThrow(kind);
  expect(() => wrap(...call)).toThrow(message);
});
