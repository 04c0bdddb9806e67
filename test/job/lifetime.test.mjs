import { reaper, run, startJob } from 'procguard';
import { expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { jobFor, needLinux, node, printed, sh } from './helpers.mjs';

test('a job is a guard, and a stopped one is not ok', async (context) => {
  const job = jobFor(context, sh('sleep 600 & trap "exit 0" TERM; echo $$ $!; wait'), {
    label: 'x',
  });
  const pids = (await printed(job, /\d+ \d+\n/)).split(' ').map(Number);
  expect([job.pid, job.identity.pid, job.label]).toEqual([pids[0], pids[0], 'x']);
  expect(reaper.list()).toEqual([job]);

  expect((await job.stop()).stopped.map(({ pid }) => pid).sort()).toEqual(pids.sort());
  expect(await job.result).toMatchObject({ ok: false, outcome: 'aborted', exitCode: 0 });
  expect([pids.filter(isAlive), reaper.list()]).toEqual([[], []]);
});

test.for([
  ['a missing program', () => ['no-such-program'], 'spawn-failed'],
  ['a signal that has fired', () => ['cat', { signal: AbortSignal.abort() }], 'aborted'],
])('after %s, everything settles and nothing rejects', async ([, parameters, outcome]) => {
  const job = startJob(...parameters());
  expect(await job.waitFor({ exit: true, output: 'x', port: true })).toEqual({ met: 'ended' });
  expect(await job.result).toMatchObject({ ok: false, outcome });
  expect(await job.exited).toEqual({ code: null, signal: null });
  expect([job.pid, job.tree(), (await job.stop()).stopped]).toEqual([undefined, [], []]);
  expect(await job[Symbol.asyncIterator]().next()).toEqual({ done: true, value: undefined });
  await expect(job.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
});

test.for([
  [{ timeout: 50 }, 'timeout'],
  [{ idleTimeout: 50 }, 'idle-timeout'],
])('%j ends it', async ([options, outcome], context) => {
  expect(await jobFor(context, ['cat'], options).result).toMatchObject({ outcome });
});

test("leftovers: 'stop' ends its leftovers", async (context) => {
  const options = { leftovers: 'stop' };
  const { stdout, cleanup } = await jobFor(context, sh('sleep 600 & echo $!'), options).result;
  expect(cleanup.stopped).toMatchObject([{ pid: Number(stdout) }]);
});

test('an onOutput that throws stops the job, and is its reason', async (context) => {
  const onOutput = () => {
    throw new Error('my bug');
  };
  const result = await jobFor(context, sh('echo; exec cat'), { onOutput }).result;
  expect(result).toMatchObject({ outcome: 'aborted', reason: expect.stringContaining('my bug') });
});

test('writes arrive in order, each as it was when written, and then the end', async (context) => {
  const job = jobFor(context, ['cat']);
  const buffer = Buffer.alloc(300_000);
  const writes = [...'abc'].map((letter) => job.write(buffer.fill(letter)));
  job.endInput();
  await Promise.all(writes);
  await expect(job.write('late')).rejects.toMatchObject({ code: 'EPIPE' });
  const expected = [...'abc'].map((letter) => letter.repeat(300_000)).join('');
  expect((await job.result).stdout === expected).toBe(true);
});

test('100 KB are written to a command that never reads', async (context) => {
  needLinux(context, 'only Linux has pipes of different sizes');
  await expect(
    jobFor(context, sh('sleep 600')).write(Buffer.alloc(100_000)),
  ).resolves.toBeUndefined();
  expect(await run('true', [], { input: Buffer.alloc(100_000) })).toMatchObject({ ok: true });
});

test('a write that cannot finish rejects, and harms nobody if it is not awaited', async (context) => {
  const job = jobFor(context, sh('sleep 600'));
  job.write(Buffer.alloc(2 ** 20));
  const second = job.write('x');
  await job.stop();
  await expect(second).rejects.toMatchObject({ code: 'EPIPE' });
});

test('a released job runs on, and is no longer waited for', async (context) => {
  const job = jobFor(context, ['sleep', ['600']]);
  job.release();
  expect(await job.waitFor({ output: 'never' })).toEqual({ met: 'ended' });
  await expect(job.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
  expect(isAlive(job.pid)).toBe(true);
  process.kill(job.pid, 'SIGKILL');
  expect(await job.exited).toEqual({ code: null, signal: 'SIGKILL' });
  await untilGone(job.pid);
});

test('the code of jobs loads on first use, and a job holds its host open until it ends', async () => {
  const script = `
    const { startJob } = require('procguard');
    const loaded = () => Object.keys(require.cache).filter((file) => /(job|pty)\\.js$/.test(file));
    console.log(loaded().length);
    const job = startJob('sh', ['-c', '(sleep 0.2; echo late) &']);
    job.waitFor({ output: 'never', port: true, prompt: true, timeout: 600000 });
    process.on('exit', () => console.log(loaded().length, job.read().text));`;
  const result = await run(...node(script), { cwd: packageRoot });
  expect(result).toMatchObject({ ok: true, stdout: '0\n1 late\n\n', stderr: '' });
});

test.for([
  [{ input: 'x' }, /options.input.*call write/],
  [{ check: true }, /options.check/],
  [{ truncation: 'mark' }, /options.truncation/],
  [{ log: 1 }, /options.log/],
  [{ terminal: { cols: 80, rows: 24 } }, /takes only columns, rows/],
  [{ terminal: { columns: 0, rows: 24 } }, /terminal.columns/],
  [{ terminal: { columns: 80, rows: 24 }, stdio: 'ignore' }, /options.stdio/],
])('%j is misuse', ([options, message]) => {
  expect(() => startJob('cat', [], options)).toThrow(message);
  expect(reaper.list()).toEqual([]);
});

test('so are data that are no bytes, and a resize with no terminal', (context) => {
  const job = jobFor(context, ['cat']);
  expect(() => job.write(1)).toThrow(TypeError);
  expect(() => job.resize(80, 24)).toThrow(/no terminal/);
});
