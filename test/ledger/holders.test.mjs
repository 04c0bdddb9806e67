import { once } from 'node:events';
import fc from 'fast-check';
import { identify } from 'procguard';
import { describe, expect, test } from 'vitest';
import { holdStatus, joinHolders } from '../../lib/ledger/holders.js';
import { isAlive } from '../helpers/processes.mjs';
import { deadIdentity, filesIn, kill, namesOf, start, startDaemon } from './helpers.mjs';
import { setUp } from './launching.mjs';

const self = identify(process.pid);
const hosts = (context, count) =>
  Promise.all(Array.from({ length: count }, () => startDaemon(context)));

test.for([
  ['ensure', (ledger, launch, _, holder) => ledger.ensure('web', { ...launch, holder })],
  ['record', (ledger, _, identity, holder) => ledger.record('web', identity, { holder })],
])('with a second holder by %s, it is pruned after both', async ([, join], context) => {
  const { ledger, launch } = setUp(context);
  for (const order of [
    [0, 1],
    [1, 0],
  ]) {
    const both = await hosts(context, 2);
    const { record } = await ledger.ensure('web', { ...launch, holder: both[0].identity });
    await join(ledger, launch, record.identity, both[1].identity);
    const fates = [];
    for (const index of order) {
      await kill(both[index]);
      fates.push([namesOf((await ledger.prune()).stopped), isAlive(record.identity.pid)]);
    }
    expect(fates).toEqual([
      [[], true],
      [['web'], false],
    ]);
  }
});

test('holders that attach at once are all kept, each once', async (context) => {
  const { ledger, launch, dir } = setUp(context);
  const holders = (await hosts(context, 4)).map(({ identity }) => identity);
  const attachAll = () =>
    Promise.all(holders.map((holder) => ledger.ensure('web', { ...launch, holder })));
  await attachAll();
  const before = filesIn(`${dir}/records`);
  await attachAll();
  expect(filesIn(`${dir}/records`)).toEqual(before);
  expect(new Set((await ledger.list())[0].holders)).toEqual(new Set(holders));
});

test('a holder that has ended leaves the list when another joins', async (context) => {
  const { ledger, launch } = setUp(context);
  const [first, second] = await hosts(context, 2);
  await ledger.ensure('web', { ...launch, holder: [self, first.identity] });
  await kill(first);
  const { record } = await ledger.ensure('web', { ...launch, holder: second.identity });
  expect(record.holders).toEqual([self, second.identity]);
});

test('a caller that names no holder holds it for as long as it runs', async (context) => {
  const { ledger, launch, caller } = setUp(context);
  const [first, second] = await hosts(context, 2);
  await ledger.ensure('here', { ...launch, holder: first.identity });
  await ledger.ensure('here', launch);
  await ledger.ensure('daemon', { ...launch, holder: second.identity });
  const passing = caller();
  passing.stdin.end();
  await Promise.all([once(passing, 'exit'), kill(first)]);
  await kill(second);
  expect(namesOf((await ledger.prune()).stopped)).toEqual(['daemon']);
  expect(await ledger.list()).toMatchObject([{ name: 'here', status: 'same' }]);
});

test('what was started with no holder is not given one by attaching', async (context) => {
  const { ledger, launch } = setUp(context);
  const { record } = await ledger.ensure('web', launch);
  const holder = await deadIdentity(context);
  expect((await ledger.ensure('web', { ...launch, holder })).record).toEqual(record);
  expect((await ledger.prune()).stopped).toEqual([]);
});

test("an orphan's child that has a holder of its own is not pruned", async (context) => {
  const { ledger, launch } = setUp(context);
  const program = `console.log(child_process.spawn(process.execPath, [process.argv[1]], { detached: true, stdio: 'ignore' }).pid)`;
  const parent = start(context, process.execPath, ['-e', program, ...launch.args]);
  const child = identify(Number.parseInt(await once(parent.stdout, 'data'), 10));
  await ledger.record('child', child, { holder: self });
  await ledger.record('parent', identify(parent.pid), { holder: await deadIdentity(context) });
  expect(namesOf((await ledger.prune()).stopped)).toEqual(['parent']);
  expect([parent.pid, child.pid].map(isAlive)).toEqual([false, true]);
});

describe('joining', () => {
  const STATUSES = ['same', 'unknown', 'gone', 'different'];
  const look = ({ pid }) => STATUSES[pid % 4];
  const holder = (pid) => ({
    pid,
    startMarker: '1',
    executable: '',
    scope: pid % 8 === 1 ? 'unknown' : 's',
  });
  const holders = fc.uniqueArray(fc.integer({ min: 1, max: 24 })).map((pids) => pids.map(holder));

  test('loses nobody who may be running, and keeps at most one who is not', () => {
    const property = fc.property(holders, holders, (present, joining) => {
      const all = [...present, ...joining];
      fc.pre(all.length > 0);
      const joined = joinHolders(present, joining, look);
      const running = new Set(all.map(({ pid }) => pid).filter((pid) => pid % 4 < 2));
      expect(joined).toHaveLength(running.size || 1);
      expect(joined.map(({ pid }) => pid)).toEqual(expect.arrayContaining([...running]));
      expect(holdStatus({ holders: joined }, look)).toBe(holdStatus({ holders: all }, look));
    });
    fc.assert(property, { seed: 1 });
  });

  test('keeps a bounded number of those who cannot be checked', () => {
    const unknown = Array.from({ length: 150 }, (_, index) => holder(4 * index + 1));
    expect(joinHolders([holder(4)], unknown, look)).toEqual([holder(4), ...unknown.slice(-100)]);
  });

  test.for([
    [[2, 4], 'same'],
    [[1, 4], 'same'],
    [[1, 2], 'unknown'],
    [[2, 3], 'gone'],
  ])('the holders %j are together %s', ([pids, status]) => {
    expect(holdStatus({ holders: pids.map(holder) }, look)).toBe(status);
  });
});
