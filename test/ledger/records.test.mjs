import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix as posixPath } from 'node:path';
import fc from 'fast-check';
import { identify } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { expect, test } from 'vitest';
import { stateDirectory } from '../../lib/ledger/store/directory.js';
import { isAlive } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { DAEMON, filesIn, kill, namesOf, posix, scratchLedger, startDaemon } from './helpers.mjs';

const self = identify(process.pid);

test('a record is listed with its command line and what became of the process', async (context) => {
  const { ledger, open } = scratchLedger(context);
  const daemon = await startDaemon(context);
  const record = await ledger.record('web', daemon.identity, { tags: { a: 'b' }, holder: self });
  const { machine, ...portable } = record;
  expect(portable).toEqual({
    name: 'web',
    owner: 'project',
    identity: { ...daemon.identity, followExec: true },
    command: [process.execPath, DAEMON],
    tags: { a: 'b' },
    holder: self,
    holders: [self],
    recordedAt: expect.stringMatching(/^\d{4}-.*Z$/),
  });
  expect(await open('project').list()).toEqual([{ ...record, status: 'same' }]);
  await kill(daemon);
  expect(await ledger.list()).toEqual([{ ...record, status: 'gone' }]);
});

test('remove forgets a record, or only that of a given process', async (context) => {
  const { ledger } = scratchLedger(context);
  const { identity, pid } = await startDaemon(context);
  await ledger.record('web', identity);
  expect(await ledger.remove('web', { identity: self })).toBe(false);
  expect(await ledger.remove('web', { identity })).toBe(true);
  await ledger.record('web', identity);
  expect([await ledger.remove('web'), await ledger.remove('web')]).toEqual([true, false]);
  expect(isAlive(pid)).toBe(true);
});

test('awkward texts round-trip, in file names that any file system tells apart', async (context) => {
  const scratch = scratchDirectory(context);
  const dir = join(scratch, 'ledger');
  const open = (owner) => openLedger({ dir, owner });
  const texts = [
    ...['web', 'Web', 'WEB', ' web ', 'web.', `"a" 'b'; rm`, '../../up', '..', '/', 'CON', 'a:b'],
    ...[
      '\\\\server\\share\\x',
      'é',
      'e\u0301',
      '名前',
      'שם',
      '😀',
      'a\nb\0c',
      '__proto__',
      '\ufeff',
    ],
    'x'.repeat(32_768),
  ];
  for (const text of texts) {
    await open(text).record(text, self, { tags: Object.fromEntries([[text, text]]) });
    await open('shared').record(text, self);
  }
  for (const text of texts) {
    const found = (await open(text).list()).map((one) => [
      one.owner,
      one.name,
      Object.entries(one.tags),
    ]);
    expect(found).toEqual([[text, text, [[text, text]]]]);
  }
  expect(namesOf(await open('shared').list())).toEqual(texts.toSorted());
  expect(readdirSync(scratch)).toEqual(['ledger']);
  for (const path of readdirSync(dir, { recursive: true })) expect(path).toMatch(/^[a-z0-9./\\]+$/);
});

test('any name, owner and tags round-trip', async (context) => {
  const dir = scratchDirectory(context);
  const text = fc.string({ unit: 'binary', minLength: 1 });
  const property = fc.asyncProperty(
    text,
    text,
    fc.dictionary(text, text),
    async (owner, name, tags) => {
      const ledger = openLedger({ dir, owner });
      await ledger.record(name, self, { tags });
      const [found] = await ledger.list();
      expect([found.owner, found.name, Object.entries(found.tags)]).toEqual([
        owner,
        name,
        Object.entries(tags),
      ]);
      await ledger.remove(name);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

const manyTags = (count, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [index, value]));

test.for([
  ['an empty name', ['', self], /'name' cannot be empty/],
  ['a long name', ['x'.repeat(32_769), self], /longer than 32768/],
  ['a broken character', ['\ud800', self], /surrogate/],
  ['a bare pid', ['web', process.pid], /"identity"/],
  ['a partial identity', ['web', { pid: 5 }], /identity/],
  ['a partial holder', ['web', self, { holder: { pid: 5 } }], /holder/],
  ['a bare pid among holders', ['web', self, { holder: [self, 5] }], /holder\[1\]/],
  ['a number as a tag', ['web', self, { tags: { port: 80 } }], /options\.tags\.port/],
  ['a Map of tags', ['web', self, { tags: new Map([['a', 'b']]) }], /named fields/],
  ['too many tags', ['web', self, { tags: manyTags(1001, '') }], /more than 1000/],
  ['too much in all', ['web', self, { tags: manyTags(300, 'x'.repeat(30_000)) }], /8388608 bytes/],
])('%s is refused, and nothing changes', async ([, args, message], context) => {
  const { ledger, dir } = scratchLedger(context);
  await ledger.record('web', self);
  const before = filesIn(dir);
  await expect(ledger.record(...args)).rejects.toThrow(message);
  expect(filesIn(dir)).toEqual(before);
});

test.for([
  [{ dir: 'x' }, /options\.owner/],
  [{ owner: 'o' }, /exactly one/],
  [{ owner: 'o', app: 'a', dir: 'd' }, /exactly one/],
  [{ owner: 'o', dir: '' }, /options\.dir/],
  ...['', '..', '../x', 'a\\b', 'nul', 'x.'].map((app) => [{ owner: 'o', app }, /options\.app/]),
])('openLedger refuses %j', ([options, message]) => {
  expect(() => openLedger(options)).toThrow(message);
});

test('owners are kept apart unless all are asked for', async (context) => {
  const { ledger, open } = scratchLedger(context, 'a');
  await ledger.record('web', self);
  await open('b').record('web', self);
  const owners = async (options) => (await ledger.list(options)).map(({ owner }) => owner);
  expect(await owners()).toEqual(['a']);
  expect(await owners({ allOwners: true })).toEqual(['a', 'b']);
  await ledger.remove('web');
  expect(await owners({ allOwners: true })).toEqual(['b']);
});

test('writes to one name keep the order of the calls', async (context) => {
  const { ledger } = scratchLedger(context);
  const write = (_, turn) => ledger.record(`n${turn % 5}`, self, { tags: { turn: `${turn}` } });
  await Promise.all(Array.from({ length: 100 }, write));
  expect((await ledger.list()).map(({ tags }) => +tags.turn)).toEqual([95, 96, 97, 98, 99]);
});

test('nothing is created until something is written', async (context) => {
  const { ledger, dir } = scratchLedger(context);
  await Promise.all([ledger.list(), ledger.prune(), ledger.stop(), ledger.remove('web')]);
  expect(existsSync(dir)).toBe(false);
});

const home = (...parts) => posixPath.join(homedir(), ...parts, 'tool', 'procguard');

test.for([
  ['linux', { XDG_STATE_HOME: '/state' }, '/state/tool/procguard'],
  ['linux', { XDG_STATE_HOME: 'relative' }, home('.local/state')],
  ['darwin', {}, home('Library/Application Support')],
  ['win32', { LOCALAPPDATA: 'C:\\Local' }, 'C:\\Local\\tool\\procguard'],
])('the state directory on %s with %j', ([platform, env, expected]) => {
  expect(stateDirectory('tool', { platform, env })).toBe(expected);
});

if (posix) {
  test('everything is private, whatever the umask', async (context) => {
    const { ledger, dir } = scratchLedger(context);
    const umask = process.umask(0);
    context.onTestFinished(() => process.umask(umask));
    await ledger.ensure('web', { file: 'sleep', args: ['100'] });
    const paths = ['.', ...readdirSync(dir, { recursive: true })];
    expect(paths.filter((path) => statSync(join(dir, path)).mode & 0o077)).toEqual([]);
  });

  test.for([
    ['.', '777'],
    ['.', '770'],
    ['.', '1777'],
    ['records', '702'],
  ])('a ledger whose %s has mode %s is refused', async ([part, mode], context) => {
    const { ledger, dir } = scratchLedger(context);
    const { identity, pid } = await startDaemon(context);
    await ledger.record('web', identity);
    chmodSync(join(dir, part), Number.parseInt(mode, 8));
    const calls = [
      () => ledger.list(),
      () => ledger.stop(),
      () => ledger.stop('web'),
      () => ledger.record('x', self),
      () => ledger.ensure('web', { file: 'true' }),
    ];
    for (const call of calls) await expect(call()).rejects.toThrow(/other users can write/);
    expect((await ledger.prune()).failures).toEqual([{ reason: expect.stringMatching(/chmod/) }]);
    expect(isAlive(pid)).toBe(true);
  });

  test("another user's directory is refused", async (context) => {
    let dir = '/';
    if (process.geteuid() === 0) {
      dir = join(scratchDirectory(context), 'theirs');
      mkdirSync(dir, 0o700);
      chownSync(dir, 12345, 12345);
    }
    await expect(openLedger({ dir, owner: 'o' }).list()).rejects.toThrow(/another user/);
  });
}
