import { once } from 'node:events';
import { join } from 'node:path';
import { identify } from 'procguard';
import { expect, test } from 'vitest';
import { pidsOf } from '../helpers/application.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import {
  DAEMON,
  deadIdentity,
  filesIn,
  namesOf,
  pidsIn,
  posix,
  scratchLedger,
  start,
  startDaemon,
} from './helpers.mjs';

const self = identify(process.pid);

test("stop ends one process or all, never another owner's", async (context) => {
  const { ledger, open } = scratchLedger(context);
  const [web, db, theirs] = await Promise.all([1, 2, 3].map(() => startDaemon(context)));
  await ledger.record('web', web.identity);
  await ledger.record('db', db.identity);
  await ledger.record('stale', await deadIdentity(context));
  await open('other').record('web', theirs.identity);

  expect(await ledger.stop('web')).toMatchObject({ stopped: [{ pid: web.pid }], survivors: [] });
  expect(namesOf(await ledger.list())).toEqual(['db', 'stale']);
  expect(await ledger.stop('web')).toEqual({ stopped: [], survivors: [], forced: false });
  expect(pidsOf((await ledger.stop()).stopped)).toEqual([db.pid]);
  expect(await ledger.list({ allOwners: true })).toMatchObject([{ owner: 'other' }]);
  expect([web, db, theirs].map(({ pid }) => isAlive(pid))).toEqual([false, false, true]);
});

test.for([
  ['with its descendants', {}, false, [false, false]],
  ['alone with tree: false', { tree: false }, false, [true, true]],
  ['without the descendant that another owner has recorded', {}, true, [true, false]],
])('a process is stopped %s', async ([, options, shared, alive], context) => {
  const { ledger, open, scratch } = scratchLedger(context);
  const env = { ...process.env, STARTS: join(scratch, 'starts') };
  const program = `for (const _ of [1, 2]) child_process.spawn(process.execPath, [process.argv[1]], { detached: true })`;
  const { record } = await ledger.ensure('parent', {
    file: process.execPath,
    args: ['-e', program, DAEMON],
    env,
    ready: () => pidsIn(env.STARTS).length === 2,
  });
  const children = pidsIn(env.STARTS).map((pid) => identify(pid));
  if (shared) await open('other').record('child', children[0]);
  await ledger.stop('parent', options);
  const seen = [record.identity, ...children].map(({ pid }) => isAlive(pid));
  for (const child of children) await ledger.record(`${child.pid}`, child);
  expect(seen).toEqual([false, ...alive]);
});

test('a process that may not be stopped is named, and keeps its record', async (context) => {
  const { ledger } = scratchLedger(context);
  const daemon = await startDaemon(context);
  await ledger.record('caller', self);
  await ledger.record('web', daemon.identity);
  expect(await ledger.stop()).toMatchObject({
    stopped: [{ pid: daemon.pid }],
    survivors: [{ pid: process.pid }],
    unverified: expect.stringContaining('"caller" was not stopped'),
  });
  expect(namesOf(await ledger.list())).toEqual(['caller']);
});

test('prune drops the dead and stops orphans, and a dry run only says so', async (context) => {
  const { ledger, open, dir } = scratchLedger(context);
  const dead = await deadIdentity(context);
  const daemons = await Promise.all([1, 2, 3, 4].map(() => startDaemon(context)));
  const [orphan, held, free, theirs] = daemons;
  await ledger.record('dead', dead);
  await ledger.record('orphan', orphan.identity, { holder: dead });
  await ledger.record('held', held.identity, { holder: self });
  await ledger.record('free', free.identity);
  await open('other').record('dead', dead);
  await open('other').record('orphan', theirs.identity, { holder: dead });

  const before = filesIn(dir);
  const forecast = await ledger.prune({ dryRun: true });
  expect(forecast).toMatchObject({ dropped: [{ name: 'dead' }], stopped: [{ name: 'orphan' }] });
  expect([filesIn(dir), isAlive(orphan.pid)]).toEqual([before, true]);

  expect(await ledger.prune()).toEqual(forecast);
  expect(daemons.map(({ pid }) => isAlive(pid))).toEqual([false, true, true, true]);
  expect(namesOf(await ledger.list({ allOwners: true }))).toEqual([
    'dead',
    'orphan',
    'free',
    'held',
  ]);
});

test('one failure does not abandon the rest of a prune', async (context) => {
  const { ledger } = scratchLedger(context);
  const dead = await deadIdentity(context);
  await ledger.record('a: the caller', self, { holder: dead });
  await ledger.record('b', (await startDaemon(context)).identity, { holder: dead });
  await ledger.record('c', dead);
  expect(await ledger.prune()).toMatchObject({
    failures: [{ name: 'a: the caller' }],
    stopped: [{ name: 'b' }],
    dropped: [{ name: 'c' }],
  });
});

if (posix) {
  test('a holder that executes another program still holds', async (context) => {
    const { ledger } = scratchLedger(context);
    const shell = start(context, 'sh', ['-c', 'echo; read _; exec sleep 100']);
    await once(shell.stdout, 'data');
    const holder = identify(shell.pid);
    await ledger.record('web', (await startDaemon(context)).identity, { holder });
    shell.stdin.end('\n');
    await until(() => identify(shell.pid).executable !== holder.executable);
    expect(await ledger.prune()).toMatchObject({ stopped: [], failures: [] });
  });

  test('a record replaced during a prune is kept', async (context) => {
    const { ledger, scratch } = scratchLedger(context);
    const dead = await deadIdentity(context);
    const DEAF = join(scratch, 'signals');
    const orphan = await startDaemon(context, { DEAF });
    await ledger.record('orphan', orphan.identity, { holder: dead });
    await ledger.record('web', dead);
    const pruning = ledger.prune();
    await until(() => pidsIn(DEAF).length > 0);
    await ledger.record('web', self);
    orphan.kill('SIGKILL');
    await pruning;
    expect(await ledger.list()).toMatchObject([{ name: 'web', identity: self }]);
  });
}
