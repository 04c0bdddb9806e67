import fc from 'fast-check';
import {
  checkIdentity,
  identify,
  installedPath,
  sameProcess,
  signalGroup,
  signalProcess,
  stopProcess,
  waitForExit,
} from 'procguard';
import { describe, expect, test } from 'vitest';

const seed = { seed: 3, numRuns: 300 };
const base = { pid: 4242, startMarker: '100-7', executable: '/opt/app', scope: 'boot/1' };
const word = fc.stringMatching(/^[a-zA-Z0-9_-][a-zA-Z0-9 _-]{0,8}$/);
const path = fc.array(word, { minLength: 1, maxLength: 4 }).map((parts) => `/${parts.join('/')}`);
const identities = fc.record({
  pid: fc.integer({ min: 1, max: 2 }),
  startMarker: fc.constantFrom('5', '6', '5-1', '5-2', '6-3'),
  executable: fc.constantFrom('/a', '/a (deleted)', '/b/a', 'C:\\a.exe', 'c:\\A.old.exe'),
  scope: fc.constantFrom('x', 'y'),
});

describe('installedPath', () => {
  test.for([
    ['/bin/app (deleted)', '/bin/app'],
    ['/bin/app (deleted) (deleted)', '/bin/app (deleted)'],
    ['C:\\x\\app.old.exe', 'C:\\x\\app.exe'],
    ['C:\\x\\APP.OLD.EXE', 'C:\\x\\APP.EXE'],
    ['C:\\x\\app.Old-12-1700000000.exe', 'C:\\x\\app.exe'],
    ['app.old.old.exe', 'app.old.exe'],
  ])('%s was %s', ([reported, installed]) => {
    expect(installedPath(reported)).toBe(installed);
  });

  test.for([
    'app.older.exe',
    'app.old-notes.exe',
    'app.old-1.exe',
    'app.old-1-2-3.exe',
    'app.old.exe.bak',
    'app.old.exe\n',
    '/usr/bin/app.old',
    '/x (deleted)/app',
    'C:\\app.old.exe\\app.exe',
    'C:\\x\\.old.exe',
    '',
  ])('leaves %j alone', (reported) => {
    expect(installedPath(reported)).toBe(reported);
  });

  test('undoes each upgrade of any plain path', () => {
    const property = fc.property(path, fc.nat(), fc.nat(), (plain, a, b) => {
      expect(installedPath(plain)).toBe(plain);
      expect(installedPath(`${plain} (deleted)`)).toBe(plain);
      expect(installedPath(`${plain}.old.exe`)).toBe(`${plain}.exe`);
      expect(installedPath(`${plain}.old-${a}-${b}.exe`)).toBe(`${plain}.exe`);
    });
    fc.assert(property, seed);
  });
});

describe('sameProcess', () => {
  test.for([
    ['nothing', {}, true, true],
    ['the pid', { pid: 4243 }, false, false],
    ['the unique id, within one tick', { startMarker: '100-8' }, false, false],
    ['a marker with no unique id', { startMarker: '100' }, true, true],
    ['the start time', { startMarker: '101' }, false, false],
    ['an unknown start', { startMarker: '0' }, false, false],
    ['the scope', { scope: 'boot/2' }, false, false],
    ['a deleted image', { executable: '/opt/app (deleted)' }, true, true],
    ['two deletions', { executable: '/opt/app (deleted) (deleted)' }, false, true],
    ['the directory', { executable: '/usr/app' }, false, true],
    ['the letter case', { executable: '/opt/APP' }, false, true],
  ])('differing in %s', ([, change, strict, following]) => {
    const live = { ...base, ...change };
    expect(sameProcess(base, live)).toBe(strict);
    expect(sameProcess(base, { ...live, followExec: true })).toBe(strict);
    expect(sameProcess({ ...base, followExec: true }, live)).toBe(following);
  });

  test('compares Windows paths without case', () => {
    const same = (a, b) => sameProcess({ ...base, executable: a }, { ...base, executable: b });
    expect(same('C:\\Tools\\App.exe', 'c:\\tools\\APP.OLD-1-2.EXE')).toBe(true);
    expect(same('\\\\Host\\Share\\app.exe', '\\\\host\\share\\APP.exe')).toBe(true);
    expect(same('C:\\Tools\\app.exe', 'D:\\Tools\\app.exe')).toBe(false);
  });

  test('what was never read equals nothing', () => {
    for (const blank of [{ scope: 'unknown' }, { startMarker: '0' }]) {
      expect(sameProcess({ ...base, ...blank }, { ...base, ...blank })).toBe(false);
    }
  });

  test('is reflexive through JSON, symmetric, and only widened by followExec', () => {
    const property = fc.property(identities, identities, (a, b) => {
      expect(sameProcess(a, JSON.parse(JSON.stringify(a)))).toBe(true);
      expect(sameProcess(a, b)).toBe(sameProcess(b, a));
      expect(sameProcess({ ...a, followExec: true }, b)).toBe(
        sameProcess(a, { ...b, executable: a.executable }),
      );
    });
    fc.assert(property, seed);
  });
});

describe('bad input', () => {
  const takers = [
    (identity) => sameProcess(identity, base),
    (identity) => sameProcess(base, identity),
    (identity) => signalProcess(identity, 0),
    (identity) => signalGroup(identity, 0),
    checkIdentity,
    waitForExit,
    stopProcess,
  ];
  const badPids = [0, -1, -4242, 1.5, 2 ** 31, 2 ** 32 + 1, Number.NaN, Number.POSITIVE_INFINITY];

  test.for([
    [4242, TypeError, 'of type object'],
    [null, TypeError, 'of type object'],
    [JSON.stringify(base), TypeError, 'of type object'],
    [{ ...base, pid: '4242' }, TypeError, '.pid'],
    [{ ...base, startMarker: 100 }, TypeError, '.startMarker'],
    [{ ...base, startMarker: '' }, TypeError, '.startMarker'],
    [{ ...base, executable: undefined }, TypeError, '.executable'],
    [{ ...base, scope: undefined }, TypeError, '.scope'],
    [{ ...base, image: 1 }, TypeError, '.image'],
    [{ ...base, followExec: 'no' }, TypeError, '.followExec'],
    ...badPids.map((pid) => [{ ...base, pid }, RangeError, '.pid']),
  ])('the identity %j is refused', async ([identity, type, text]) => {
    for (const take of takers) {
      const outcome = (async () => take(identity))();
      await expect(outcome).rejects.toThrow(type);
      await expect(outcome).rejects.toThrow(text);
    }
  });

  test.for(badPids)('the pid %d is refused', (pid) => {
    expect(() => identify(pid)).toThrow(RangeError);
  });
});
