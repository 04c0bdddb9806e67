// `procguard ledger` on lasting jobs, with no terminal.
import { once } from 'node:events';
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { identify } from 'procguard';
import { expect, test } from 'vitest';
import { isAlive, until } from '../helpers/processes.mjs';
import {
  DIALOGUE,
  folderOf,
  listed,
  printed,
  scratchLedger,
  sh,
  terminal,
} from '../lasting/helpers.mjs';
import { start } from '../ledger/helpers.mjs';
import { finished, startCli } from './helpers.mjs';

function setUp(context) {
  const { ledger, dir } = scratchLedger(context);
  const begin = (...args) =>
    startCli(context, ['ledger', ...args, '--dir', dir, '--owner', ledger.owner]);
  const run = (...args) => finished(begin(...args));
  return { ledger, begin, run, said: async (...args) => (await run(...args)).stdout };
}

test('list tells a job that was stopped from one that ended', async (context) => {
  const { ledger, said } = setUp(context);
  await (await ledger.startJob('a', ...sh('exec sleep 600'))).stop();
  expect(await said('list')).toMatch(/\na .* stopped, SIGTERM /);
});

test('list, stop and prune tell of jobs', async (context) => {
  const { ledger, said } = setUp(context);
  const { pid } = await ledger.startJob('a', ...sh('exec sleep 600'));
  (await ledger.startJob('b', ...sh('exec sleep 600'))).detach();
  await (await ledger.startJob('c', ...sh('exit 3'))).result;
  await (await ledger.startJob('d\x1b', ...sh('kill -9 $$'))).result;
  await until(async () => (await listed(ledger, 'b')).job.leaseLeft);
  expect(await said('list')).toMatch(
    /\na .* running, attached.*\nb .* running, lease \d+m.*\nc .* ended, exit code 3 .*\nd\\u001b .* ended, SIGKILL /,
  );
  const { records } = JSON.parse(await said('list', '--json'));
  expect(records[2].job).toEqual({ state: 'ended', exitCode: 3, signal: null });

  const folder = await folderOf(ledger, 'c');
  for (const file of readdirSync(folder)) utimesSync(join(folder, file), 0, 0);
  expect(await said('prune', '--dry-run')).toBe('Would drop jobs, with their output: c.\n');
  expect(await said('prune')).toBe('Dropped jobs, with their output: c.\n');
  expect(await said('stop', 'a', '--dry-run')).toBe(
    `Would stop: a (PID ${pid}).\nWould remove jobs, with their output: a.\n`,
  );
  expect(await said('stop')).toMatch(
    /^Stopped: .*\nRemoved jobs, with their output: a, b, d\\u001b.\n$/,
  );
  expect([isAlive(pid), await ledger.list()]).toEqual([false, []]);
});

test('logs prints what is kept, and leaves the lease alone', async (context) => {
  const { ledger, run } = setUp(context);
  const job = await ledger.startJob('job', ...sh('printf 0123456789; cat', { maxOutput: 4 }));
  await until(() => job.cursor === 10);
  job.detach();
  const leaseLeft = async () => (await listed(ledger, 'job')).job.leaseLeft;
  await until(leaseLeft);
  const [before, since] = [await leaseLeft(), Date.now()];
  const stderr = 'procguard: The first 6 bytes are no longer kept\n';
  expect(await run('logs', 'job')).toEqual({ stdout: '6789', stderr, code: 0, signal: null });
  const elapsed = Date.now() - since;
  expect(await leaseLeft()).toBeLessThanOrEqual(before - elapsed);
});

test.for([
  [undefined, 'a\x1b[6nb'],
  [terminal, 'ab'],
])('logs of a job with the terminal %j', async ([terminal, expected], context) => {
  const { ledger, said } = setUp(context);
  const script = String.raw`stty -echo 2>/dev/null; printf 'a\033[6nb'`;
  await (await ledger.startJob('job', ...sh(script, { terminal }))).result;
  expect(await said('logs', 'job')).toBe(expected);
});

const LAST_WORDS = 'trap "echo bye; exit" TERM; echo one; while :; do sleep 0.02; done 2>&-';
test.for([
  ['a job', (ledger) => ledger.startJob('it', ...sh(LAST_WORDS))],
  ['a daemon', (ledger) => ledger.ensure('it', { file: 'sh', args: ['-c', LAST_WORDS] })],
])('logs --follow has the last words of %s that is stopped', async ([, launch], context) => {
  const { ledger, begin } = setUp(context);
  await launch(ledger);
  const child = begin('logs', 'it', '--follow');
  await once(child.stdout, 'readable');
  const result = finished(child);
  await ledger.stop('it', { gracePeriod: 600_000 });
  expect(await result).toMatchObject({ stdout: 'one\nbye\n', code: 0 });
});

test('logs ends quietly with its reader, and the job goes on', async (context) => {
  const { ledger, begin } = setUp(context);
  const job = await ledger.startJob('job', ...sh('seq 500000; cat'));
  const child = begin('logs', 'job', '--follow');
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
  expect(isAlive(job.pid)).toBe(true);
});

test('logs keeps no backlog for a slow reader, and counts what that has lost', async (context) => {
  const { ledger, begin } = setUp(context);
  const script = 'printf x; read go; head -c 20000000 /dev/zero';
  const job = await ledger.startJob('job', ...sh(script, { maxOutput: 1_000_000 }));
  const child = begin('logs', 'job', '--follow');
  await once(child.stdout, 'readable');
  await job.write('\n');
  await job.result;
  const { stdout, stderr } = await finished(child);
  const lost = stderr.match(/\d+/g).reduce((sum, count) => sum + Number(count), 0);
  expect([stdout.length + lost, stdout.length < 3_000_000]).toEqual([20_000_001, true]);
});

test.for([undefined, terminal])(
  'attach passes a pipe to a job with %j',
  async (terminal, context) => {
    const { ledger, begin } = setUp(context);
    await ledger.startJob('job', ...sh(DIALOGUE, { terminal }));
    const child = begin('attach', 'job');
    child.stdin.end('two\n');
    const stdout = expect.stringMatching(/one\r?\n.*got two\r?\n$/s);
    expect(await finished(child)).toMatchObject({ stdout, stderr: '', code: 3 });
  },
);

test("the end of attach's input is not the job's, and SIGINT detaches", async (context) => {
  const { ledger, begin } = setUp(context);
  const job = await ledger.startJob('job', ...sh('cat'));
  const child = begin('attach', 'job');
  child.stdin.end('one\n');
  await once(child.stdout, 'readable');
  child.kill('SIGINT');
  expect(await finished(child)).toMatchObject({
    stderr: expect.stringMatching(/Detached/),
    code: 0,
  });
  await job.write('two\n');
  await printed(job, 'two');
});

test.for([
  ['logs', 'no\x1bne', /has no job or record named "no\\u001bne"\n$/],
  ['attach', 'none', /has no job or record named "none"\n$/],
  ['logs', 'plain', /keeps no output of "plain"/],
  ['attach', 'plain', /"plain" is not a job/],
])('%s %j is an error', async ([command, name, message], context) => {
  const { ledger, run } = setUp(context);
  await ledger.record('plain', identify(start(context, 'cat', []).pid));
  const stderr = expect.stringMatching(message);
  expect(await run(command, name)).toMatchObject({ stdout: '', stderr, code: 1 });
});
