import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { probe, reaper, run, runSync, startJob } from 'procguard';
import { PATIENT_STARTS } from '../helpers/limits.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { pidsOf } from './support/children.mjs';
import { node } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const HANG = 'setInterval(() => {}, 1e6)';
// A deadline that passes during a slow start would cancel it, and leave nobody to stop.
process.env.PROCGUARD_START_LIMITS = PATIENT_STARTS;
const ONCE_STARTED = 3000;

for (const [name, start] of Object.entries({ run, runSync })) {
  test(`${name} gives the output and the exit code`, async () => {
    const result = await start(node, [
      '-e',
      'console.log("ö"); console.error("e"); process.exit(2)',
    ]);
    const { ok, outcome, exitCode, stdout, stderr } = result;
    assert.deepEqual([ok, outcome, exitCode, stdout, stderr], [false, 'exited', 2, 'ö\n', 'e\n']);
  });

  test(`${name} passes megabytes in and out`, async () => {
    const input = randomBytes(3 * 2 ** 20);
    const cat = ['-e', 'process.stdin.pipe(process.stdout)'];
    assert.ok(input.equals((await start(node, cat, { input, encoding: 'buffer' })).stdout));
  });

  test(`${name} times out, and tells that from a missing program`, async () => {
    const { outcome, cleanup } = await start(node, ['-e', HANG], { timeout: ONCE_STARTED });
    assert.deepEqual([outcome, cleanup.stopped.length, cleanup.survivors], ['timeout', 1, []]);
    const missing = await start('no-such-program', [], { timeout: ONCE_STARTED });
    assert.deepEqual([missing.outcome, missing.error.code], ['spawn-failed', 'ENOENT']);
  });
}

test('input that the child does not read is no error', async () => {
  assert.equal((await run(node, ['-e', ''], { input: Buffer.alloc(2 ** 22) })).ok, true);
});

test('merged output keeps the order in which it was written', async () => {
  const script = 'for (let i = 0; i < 6; i++) fs.writeSync(1 + (i % 2), String(i))';
  assert.equal((await run(node, ['-e', script], { mergeOutput: true })).stdout, '012345');
});

test('an endless writer is capped and can be aborted', async () => {
  const controller = new AbortController();
  let seen = 0;
  const result = await run(node, ['-e', 'for (;;) console.log("y".repeat(50000))'], {
    maxOutput: 1000,
    gracePeriod: 0,
    signal: controller.signal,
    onOutput(chunk) {
      seen += chunk.length;
      if (seen > 50_000) controller.abort();
    },
  });
  assert.equal(result.outcome, 'aborted');
  assert.ok(result.stdout.length < 1200 && result.droppedBytes > 40_000);
});

const HOLDS_STDOUT = { say: 'all', exitCode: 0, children: [{ name: 'job', holdsStdout: true }] };

test('a background job that holds stdout is stopped and named', async (t) => {
  const roll = await rollCall(t);
  const { ok, stdout, cleanup } = await run(node, roll.args(HOLDS_STDOUT));
  assert.deepEqual([ok, stdout], [true, 'all']);
  assert.deepEqual(pidsOf(cleanup.stopped), [(await roll.find('job')).pid]);
  await roll.allGone();
});

test('a background job that is kept stays guarded', async (t) => {
  const roll = await rollCall(t);
  const { stdout, guard } = await run(node, roll.args(HOLDS_STDOUT), { leftovers: 'keep' });
  assert.equal(stdout, 'all');
  await roll.assertAlive('job');
  await guard.stop();
  await roll.allGone();
});

test('probe gives a value, or a reason once its time is up', async () => {
  const options = { parse: JSON.parse, timeout: 60_000 };
  assert.deepEqual(await probe(node, ['-p', '[1]'], options), { ok: true, value: [1] });
  const late = await probe(node, ['-e', HANG], { ...options, timeout: 200 });
  assert.equal(late.ok, false);
  assert.match(late.reason, /time/i);
});

test("'overlapped' output is captured as that of 'pipe' is", async () => {
  const { stdout } = await run(node, ['-p', '"out"'], { stdio: 'overlapped' });
  assert.equal(stdout, 'out\n');
});

test('a deadline holds while the host’s event loop is blocked', async () => {
  const job = startJob(node, ['-e', HANG], { timeout: ONCE_STARTED, gracePeriod: 0 });
  assert.ok(job.pid > 0);
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (let tries = 0; tries < 1200 && isAlive(job.pid); tries++) Atomics.wait(pause, 0, 0, 50);
  assert.equal(isAlive(job.pid), false);
  assert.equal((await job.result).outcome, 'timeout');
});

test('a silent command meets its idle timeout', async () => {
  const { outcome } = await run(node, ['-e', HANG], { idleTimeout: 300, gracePeriod: 0 });
  assert.equal(outcome, 'idle-timeout');
});

test('an abort right after the call leaves nothing running', async () => {
  const controller = new AbortController();
  const result = run(node, ['-e', HANG], { signal: controller.signal, gracePeriod: 0 });
  controller.abort();
  assert.equal((await result).outcome, 'aborted');
  assert.deepEqual(reaper.list(), []);
});

test('a leftover that never stops writing is cut off, and the result says so', async () => {
  const flood = 'process.send(1, () => { for (;;) fs.writeSync(1, Buffer.alloc(1000)) })';
  const script = `child_process.spawn(process.execPath, ['-e', process.argv[1]],
    { detached: true, stdio: ['ignore', 'inherit', 'ignore', 'ipc'] }).on('message', () => process.exit())`;
  const options = { gracePeriod: 600, maxOutput: 1000 };
  const { ok, exitCode, outputCut, cleanup } = await run(node, ['-e', script, flood], options);
  assert.deepEqual([ok, exitCode, outputCut, cleanup.stopped.length], [false, 0, true, 1]);
});
