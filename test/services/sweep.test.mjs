import { once } from 'node:events';
import {
  copyFileSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { identify, processInfo } from 'procguard';
import { defineServices } from 'procguard/ledger';
import { expect, test } from 'vitest';
import { pidsOf } from '../helpers/application.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { namesOf, pidsIn, posix, scratchLedger, start } from '../ledger/helpers.mjs';
import { kinds, setUp } from './helpers.mjs';

// For a moment after it starts, a process has no arguments to read.
const hasArguments = async ({ pid }) => (await processInfo(pid)).argv?.length > 0;
const ready = ({ identity }) => hasArguments(identity);

test('recorded services are stopped, and unrecorded ones are listed', async (context) => {
  const { ledger, pidFile, services, run } = setUp(context);
  const all = await Promise.all(
    [['serve'], ['proxy'], ['serve', '2'], ['proxy']].map((a) => run(a)),
  );
  const [inLedger, inFile, supplied, loose] = all;
  await ledger.record('web', inLedger.identity);
  writeFileSync(pidFile, `${inFile.pid}\r\n`);
  const pids = [supplied.pid, inLedger.pid];

  const forecast = await services.stop({ pids, dryRun: true });
  expect(forecast.summary).toMatch(/^Would stop: daemon/);
  expect(pidsOf(all).map(isAlive)).toEqual([true, true, true, true]);

  const report = await services.stop({ pids });
  expect(report.stopped).toEqual(forecast.stopped);
  expect(report.summary.split('\n')).toEqual([
    `Stopped: daemon (PID ${inLedger.pid}), proxy (PID ${inFile.pid}), daemon (PID ${supplied.pid}).`,
    `Not recorded, so left running: proxy (PID ${loose.pid}).`,
    `To stop by hand: ${posix ? 'kill' : 'taskkill /F /PID'} ${loose.pid}`,
  ]);
  expect(pidsOf(all).map(isAlive)).toEqual([false, false, false, true]);
  expect(await ledger.list()).toEqual([]);
});

test('a sweep covers the restartable kinds, or named ones', async (context) => {
  const { services, run } = setUp(context);
  const pids = pidsOf(await Promise.all([run(['serve']), run(['proxy'])]));
  expect(await services.stop({ pids, kinds: 'restartable' })).toMatchObject({
    stopped: [{ pid: pids[0] }],
    skipped: [{ pid: pids[1], reason: 'other-kind' }],
  });
  expect(pidsOf((await services.stop({ pids, kinds: ['proxy'] })).stopped)).toEqual([pids[1]]);
  expect((await services.stop({ pids })).summary).toBe('');
});

test("a bad pid file stops nothing else, and another owner's service is spared", async (context) => {
  const { open, pidFile, services, run } = setUp(context);
  const [ours, theirs] = await Promise.all([run(['serve']), run(['serve'])]);
  await open('other').record('web', theirs.identity);
  writeFileSync(pidFile, '-1');
  expect(await services.stop({ pids: [ours.pid, theirs.pid] })).toMatchObject({
    stopped: [{ pid: ours.pid }],
    skipped: [{ pid: theirs.pid, reason: 'other-owner' }],
    unrecorded: [],
    problems: [expect.stringContaining(pidFile)],
  });
  expect(isAlive(theirs.pid)).toBe(true);
});

test('restart brings back the restartable services as they were', async (context) => {
  const { ledger, script, scratch, services, run, restart } = setUp(context);
  const args = ['--no-warnings', script, 'serve', 'a b', ''];
  const launch = { file: process.execPath, args, cwd: scratch, tags: { a: 'b' }, ready };
  const old = [await ledger.ensure('one', launch), await ledger.ensure('two', launch)];
  const supplied = await Promise.all([run(['serve', 'x']), run(['proxy'])]);
  await run(['serve', 'x']);
  const sweep = await services.stop({ pids: pidsOf(supplied) });

  const { started, running, summary } = await restart(sweep, { ready });
  expect([started.length, running]).toEqual([3, []]);
  expect(summary).toMatch(/^Restarted: daemon \(PID \d+\), daemon/);
  const argvs = await Promise.all(
    started.map(async ({ pid }) => (await processInfo(pid)).argv.slice(1)),
  );
  expect(argvs).toEqual([args, args, [script, 'serve', 'x']]);
  expect(await ledger.list()).toMatchObject(
    old.map(({ record: { name, cwd, log, tags } }) => ({ name, cwd, log, tags, status: 'same' })),
  );
  expect(await restart(sweep)).toMatchObject({ started: [], running: { length: 3 } });
});

test('restart leaves it to whatever was quicker, and reports a failure', async (context) => {
  const { ledger, services, run, restart } = setUp(context);
  await ledger.record('a', (await run(['serve', 'a'])).identity);
  await ledger.record('b', (await run(['serve', 'b'])).identity);
  const sweep = await services.stop();
  const quicker = await run(['serve', 'b']);
  expect(await restart(sweep, { ready: () => false, readyTimeout: 10 })).toMatchObject({
    started: [],
    running: [{ pid: quicker.pid }],
    failures: [{ kind: 'daemon', reason: expect.stringMatching(/not ready/) }],
  });
  expect(namesOf(await ledger.list())).toEqual([]);
});

test.for([
  [{ kinds: ['deamon'] }, /options\.kinds\[0\].*'daemon', 'proxy'/],
  [{ kinds: 'daemon' }, /options\.kinds/],
  [{ pids: [undefined] }, /options\.pids\[0\]/],
  [{ tree: 'no' }, /options\.tree/],
  [{ gracePeriod: -1 }, /gracePeriod/],
])('a sweep refuses %j', async ([options, message], context) => {
  await expect(setUp(context).services.stop(options)).rejects.toThrow(message);
});

test.for([
  [{ kinds }, /exactly one/],
  [{ script: 'a', kinds: {} }, /is empty/],
  [{ script: 'a', kinds: { daemon: { args: 'serve' } } }, /options\.kinds\.daemon\.args/],
])('defineServices refuses %j', ([options, message]) => {
  expect(() => defineServices(options)).toThrow(message);
});

if (posix) {
  test('all get SIGTERM within one grace period', async (context) => {
    const { scratch, services, run } = setUp(context);
    const env = { ...process.env, DEAF: join(scratch, 'signals') };
    const all = await Promise.all([1, 2, 3].map(() => run(['serve'], { env })));
    const sweeping = services.stop({ pids: pidsOf(all), gracePeriod: 600_000 });
    await until(() => pidsIn(env.DEAF).length === 3);
    expect((await services.stop({ pids: pidsOf(all), gracePeriod: 10 })).forced).toBe(true);
    expect(await sweeping).toMatchObject({ stopped: { length: 3 }, survivors: [], forced: false });
  });

  test("a service in the caller's own group is protected", async (context) => {
    const { services, run } = setUp(context);
    const { pid } = await run(['serve'], { detached: false });
    expect((await services.stop({ pids: [pid] })).skipped).toEqual([{ pid, reason: 'protected' }]);
  });
}

if (process.platform === 'linux') {
  /** An application that is a copy of the shell, whose "commands" are scripts that wait. */
  function binaryApp(context) {
    const { ledger, scratch } = scratchLedger(context);
    const app = join(scratch, 'app');
    copyFileSync('/bin/sh', app);
    for (const name of ['serve', 'mcp', 'hook']) writeFileSync(join(scratch, name), 'echo; read _');
    const run = async (file, args, options) => {
      const child = start(context, file, args, { cwd: scratch, ...options });
      await once(child.stdout, 'data');
      return child.pid;
    };
    const exact = { daemon: { args: ['serve'] } };
    const services = (executable = app) => defineServices({ executable, kinds: exact, ledger });
    return { ledger, scratch, app, run, services };
  }

  test('look-alikes are spared even when their pids are supplied', async (context) => {
    const { app, run, services } = binaryApp(context);
    const grep = start(context, 'grep', [app]).pid;
    await until(() => hasArguments({ pid: grep }));
    const cases = [
      [await run(app, ['mcp']), 'not-a-service'],
      [await run(app, ['hook', 'serve']), 'not-a-service'],
      [await run(app, ['serve', '--stdio']), 'not-a-service'],
      [await run(app, ['-c', 'echo; read _', 'app', 'serve']), 'not-a-service'],
      [await run('sh', ['-c', 'echo; read _ # app serve']), 'other-program'],
      [await run('/bin/sh', ['serve'], { argv0: app }), 'other-program'],
      [grep, 'other-program'],
    ];
    const service = await run(app, ['serve']);
    const pids = cases.map(([pid]) => pid);
    const { stopped, skipped } = await services().stop({ pids: [...pids, service] });
    expect(pidsOf(stopped)).toEqual([service]);
    expect(skipped).toEqual(cases.map(([pid, reason]) => ({ pid, reason })));
    expect(pids.filter(isAlive)).toEqual(pids);
  });

  test.for([
    ['deleted', (app) => rmSync(app)],
    ['moved anywhere', (app) => renameSync(app, `${app}-previous`)],
  ])('a service whose executable was %s is stopped', async ([, upgrade], context) => {
    const { ledger, app, run, services } = binaryApp(context);
    const pid = await run(app, ['serve']);
    await ledger.record('web', identify(pid));
    upgrade(app);
    copyFileSync('/bin/sh', app);
    expect((await services().stop()).summary).toBe(`Stopped: daemon (PID ${pid}).`);
  });

  test('a service whose link now points at a new version is stopped', async (context) => {
    const { ledger, scratch, app, services } = binaryApp(context);
    const link = join(scratch, 'current');
    symlinkSync(app, link);
    writeFileSync(join(scratch, 'serve'), 'echo up; kill -STOP $$');
    const log = join(scratch, 'log');
    const isUp = () => readFileSync(log, 'utf8') !== '';
    await ledger.ensure('web', { file: link, args: ['serve'], cwd: scratch, log, ready: isUp });
    rmSync(link);
    copyFileSync('/bin/sh', `${app}2`);
    symlinkSync(`${app}2`, link);
    expect((await services(link).stop()).stopped).toHaveLength(1);
  });

  test("another user's service is spared, even by root", async (context) => {
    needTwoUsers(context);
    const executable = identify(start(context, 'sleep', ['101']).pid).executable;
    const { pid } = start(context, 'sleep', ['100'], { uid: 12345 });
    const services = defineServices({ executable, kinds: { daemon: { args: ['100'] } } });
    const { skipped } = await services.stop({ pids: [pid] });
    expect([skipped, isAlive(pid)]).toEqual([[{ pid, reason: 'other-user' }], true]);
  });

  test('a script given by a relative path is found', async (context) => {
    const { scratch, services } = setUp(context);
    const child = start(context, process.execPath, ['./app.cjs', 'serve'], { cwd: scratch });
    await once(child.stdout, 'data');
    const { stopped } = await services.stop({ pids: [child.pid] });
    expect(stopped).toMatchObject([{ pid: child.pid, cwd: scratch }]);
  });
}
