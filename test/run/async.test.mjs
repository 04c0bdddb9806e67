import { AsyncLocalStorage } from 'node:async_hooks';
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { reaper, run, runSync } from 'procguard';
import { afterEach, expect, test } from 'vitest';
import { untilGone } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

afterEach(() => expect(reaper.list()).toEqual([]));

test('started is a handle on the running command', async () => {
  const running = run('sleep', ['60'], { label: 'nap' });
  const guard = await running.started;
  expect([guard.label, guard.tree().map(({ pid }) => pid)]).toEqual(['nap', [guard.identity.pid]]);
  await guard.stop();
  expect(await running).toMatchObject({ outcome: 'aborted', signal: 'SIGTERM' });
});

test('started is undefined after a failure to spawn, and after misuse', async () => {
  expect(await run('procguard-absent').started).toBeUndefined();
  const misused = run('');
  await expect(misused).rejects.toThrow(TypeError);
  expect(await misused.started).toBeUndefined();
});

test('an abort or stopAll reaches a command that is still starting', async () => {
  const controller = new AbortController();
  const aborted = run('sleep', ['60'], { signal: controller.signal });
  controller.abort();
  const stopped = run('sleep', ['60']);
  const report = await reaper.stopAll();
  const results = await Promise.all([aborted, stopped]);
  expect(results.map(({ outcome, error }) => [outcome, error])).toEqual(
    Array(2).fill(['aborted', undefined]),
  );
  expect(report.stopped).toHaveLength(2);
});

test('the directory and descriptors are those of the moment of the call', async (context) => {
  const directory = scratchDirectory(context);
  const before = process.cwd();
  process.chdir(directory);
  const running = Array.from({ length: 20 }, () => run('pwd'));
  const file = openSync('log', 'w');
  const logging = run('echo', ['logged'], { stdio: ['ignore', file] });
  closeSync(file);
  process.chdir(before);
  for (const { stdout } of await Promise.all(running)) expect(stdout).toBe(`${directory}\n`);
  await logging;
  expect(readFileSync(join(directory, 'log'), 'utf8')).toBe('logged\n');
});

test('a stream is fed with backpressure, and need not be read to its end', async () => {
  expect((await run('cat', [], { input: Readable.from(['a', Buffer.from('b'), '']) })).stdout).toBe(
    'ab',
  );
  let produced = 0;
  const endless = new Readable({
    read() {
      produced += 65_536;
      this.push(Buffer.alloc(65_536, 'x'));
    },
  });
  const result = await run('sh', ['-c', 'sleep 0.2; head -c 3'], { input: endless });
  expect(result).toMatchObject({ ok: true, stdout: 'xxx' });
  expect(produced).toBeLessThan(2 ** 22);
  expect((await run('true', [], { input: new PassThrough() })).ok).toBe(true);
  expect(() => runSync('true', [], { input: endless })).toThrow(TypeError);
});

test('input that breaks off aborts the command', async () => {
  const input = new PassThrough();
  const running = run('cat', [], { input });
  input.destroy(new Error('disk unplugged'));
  expect(await running).toMatchObject({
    outcome: 'aborted',
    reason: 'cat was aborted: disk unplugged',
  });
});

test.for(['run', 'runSync'])(
  'what %s keeps does not hold the host, and ends with it',
  async (call) => {
    const script = `Promise.resolve(require('procguard').${call}('sh', ['-c', 'sleep 600 & echo $!'], { leftovers: 'keep' }))
    .then(({ stdout }) => console.log(stdout))`;
    const pid = Number(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' }));
    expect(pid).toBeGreaterThan(1);
    await untilGone(pid);
  },
);

test('onOutput runs in the async context of the call', async () => {
  const storage = new AsyncLocalStorage();
  const seen = [];
  const onOutput = () => seen.push(storage.getStore());
  await storage.run('request', () => run('echo', [], { onOutput }));
  expect(seen).toEqual(['request']);
});

test('input that cannot be read from is refused before anything starts', async () => {
  await expect(run('cat', [], { input: new Writable() })).rejects.toThrow(/options\.input/);
});

test.for([
  ['has ended', 'true', undefined],
  ['cannot start', '/absent/program', undefined],
  ['was aborted beforehand', 'true', AbortSignal.abort()],
])('input that fails once the command %s is no uncaught error', async ([, file, signal]) => {
  const input = new PassThrough();
  await run(file, [], { input, signal });
  await run(file, [], { input, signal });
  expect(() => input.emit('error', new Error('late'))).not.toThrow();
  expect(input.listenerCount('error')).toBe(1);
});

test('runSync waits for the leader of a tree that is released meanwhile', () => {
  const onOutput = () => reaper.list()[0].release();
  expect(runSync('sh', ['-c', 'echo; sleep 0.3; exit 3'], { onOutput }).exitCode).toBe(3);
});

test('run follows a working directory that is renamed, and settles if it is removed', (context) => {
  const script = fixture('shifting-directory.mjs');
  const output = execFileSync(process.execPath, [script], { cwd: scratchDirectory(context) });
  expect(JSON.parse(output)).toEqual({ ranIn: 'renamed', settled: 20 });
});
