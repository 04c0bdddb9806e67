import { readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { identify, reaper } from 'procguard';
import { expect, test } from 'vitest';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { fixture } from '../helpers/scratch.mjs';
import { DAEMON, deadIdentity, kill } from './helpers.mjs';
import { setUp } from './launching.mjs';

test('it starts once, logs, releases, and attaches from then on', async (context) => {
  const { ledger, launch, starts, scratch } = setUp(context);
  const { action, record } = await ledger.ensure('web', {
    ...launch,
    cwd: scratch,
    tags: { a: 'b' },
  });
  expect(action).toBe('started');
  expect(record).toMatchObject({ command: [launch.file, DAEMON], cwd: scratch, tags: { a: 'b' } });
  expect(reaper.list()).toEqual([]);
  expect(await ledger.ensure('web', launch)).toEqual({ action: 'attached', record });
  await until(() => readFileSync(record.log, 'utf8') === 'listening\n');
  expect(starts()).toEqual([record.identity.pid]);
  await ledger.stop('web');
  expect(isAlive(record.identity.pid)).toBe(false);
});

test('of 20 calls in one process one starts it', async (context) => {
  const { ledger, launch, starts } = setUp(context);
  const results = await Promise.all(Array.from({ length: 20 }, () => ledger.ensure('web', launch)));
  expect(results.filter(({ action }) => action === 'started')).toHaveLength(1);
  expect(results.map(({ record }) => record.identity.pid)).toEqual(Array(20).fill(...starts()));
});

test.for([
  ['says no', () => false, /not ready within 50 ms/],
  ['hangs', () => new Promise(() => {}), /not ready within 50 ms/],
  ['throws', () => Promise.reject(new Error('refused')), /the check said: refused/],
])('a start whose check %s leaves nothing', async ([, check, message], context) => {
  const { ledger, launch } = setUp(context);
  let seen;
  const ready = (starting) => {
    seen = starting;
    return check();
  };
  await expect(ledger.ensure('web', { ...launch, ready, readyTimeout: 50 })).rejects.toMatchObject({
    code: 'ERR_PROCGUARD_START_FAILED',
    message: expect.stringMatching(message),
  });
  expect([isAlive(seen.identity.pid), seen.signal.aborted]).toEqual([false, true]);
  expect(await ledger.list()).toEqual([]);
  expect((await ledger.ensure('web', launch)).action).toBe('started');
});

test('the end of a log is quoted in whole lines, without escape sequences', async (context) => {
  const { ledger } = setUp(context);
  const log = `${'\x1b[31mx\x1b[0m'.repeat(200)}\n\x1b[1mno\u202e port\x1b[0m`;
  const launch = { file: 'printf', args: ['%s', log], ready: () => false };
  await expect(ledger.ensure('web', launch)).rejects.toThrow(/ends: "no port"$/);
});

test('an early exit is told with the output, and takes its children along', async (context) => {
  const { ledger, launch, starts } = setUp(context);
  const program = `
    child_process.spawn(process.execPath, [process.argv[1]], { detached: true }).stdout.once('data', () => {
      console.error('port taken');
      process.exit(3);
    })`;
  const failing = { ...launch, args: ['-e', program, DAEMON], ready: () => false };
  await expect(ledger.ensure('web', failing)).rejects.toThrow(/exit code 3.*port taken/);
  expect(starts().map(isAlive)).toEqual([false]);
});

test('a missing program fails as it does in Node', async (context) => {
  const { ledger } = setUp(context);
  const failure = { code: 'ENOENT', path: 'no-such-program' };
  await expect(ledger.ensure('web', { file: failure.path })).rejects.toMatchObject(failure);
  expect(await ledger.list()).toEqual([]);
});

test('a caller killed during the start leaves no process and no lock', async (context) => {
  const { ledger, launch, caller, starts } = setUp(context);
  const doomed = caller('never');
  doomed.stdin.end();
  const pid = await until(() => starts()[0]);
  await kill(doomed);
  await untilGone(pid);
  expect(await ledger.list()).toEqual([]);
  expect((await ledger.ensure('daemon', launch)).action).toBe('started');
});

test('a Worker ended during the start leaves a lock that lapses', async (context) => {
  const { ledger, launch, dir, env, starts } = setUp(context);
  const options = { argv: [dir, 'never'], env, stdout: true };
  const worker = new Worker(fixture('ledger/caller.mjs'), options);
  const pid = await until(() => starts()[0]);
  await worker.terminate();
  await untilGone(pid);
  const claims = readdirSync(join(dir, 'locks'));
  expect(claims).toHaveLength(1);
  utimesSync(join(dir, 'locks', claims[0]), 0, Date.now() / 1000 - 15);
  expect((await ledger.ensure('daemon', launch)).action).toBe('started');
});

test('a caller that has lost its lock cannot record, and leaves nothing', async (context) => {
  const { ledger, launch, dir } = setUp(context);
  let pid;
  const ready = ({ identity }) => {
    pid = identity.pid;
    for (const claim of readdirSync(join(dir, 'locks'))) rmSync(join(dir, 'locks', claim));
    return true;
  };
  await expect(ledger.ensure('web', { ...launch, ready })).rejects.toThrow(/Cannot change/);
  expect([isAlive(pid), await ledger.list()]).toEqual([false, []]);
});

test('whoever attaches to an orphan becomes its holder', async (context) => {
  const { ledger, launch } = setUp(context);
  const first = await ledger.ensure('web', { ...launch, holder: await deadIdentity(context) });
  const holder = identify(process.pid);
  const second = await ledger.ensure('web', { ...launch, holder });
  expect(second).toEqual({
    action: 'attached',
    record: { ...first.record, holder, holders: [holder] },
  });
  expect((await ledger.prune()).stopped).toEqual([]);
});

test('a prune beside it never stops what it returns', async (context) => {
  const { ledger, launch } = setUp(context);
  await ledger.ensure('web', { ...launch, holder: await deadIdentity(context) });
  const pruning = ledger.prune();
  const { record } = await ledger.ensure('web', { ...launch, holder: identify(process.pid) });
  await pruning;
  expect(await ledger.list()).toEqual([{ ...record, status: 'same' }]);
});
