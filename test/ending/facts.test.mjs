// Each fact that the policy goes by, read from a real process.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { killAfterTest, until } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { elsewhere, onLinux } from '../identity/scenario.mjs';
import { compile, stateOf } from '../identity/specimens.mjs';
import { needStorage } from './server.mjs';

let reader;
let subject;

const factsOf = (pid, { words = [], env } = {}) =>
  JSON.parse(execFileSync(reader, [String(pid), ...words], { env }));

/** A script that says when it is ready. Its stdin is a socket, and so no pipe. */
async function started(context, script) {
  const cwd = scratchDirectory(context);
  const child = spawn('bash', ['-c', script, subject], { cwd });
  killAfterTest(context, child.pid);
  context.onTestFinished(() => void child.stdin.destroy());
  await once(child.stdout, 'readable');
  return Object.assign(child, { cwd });
}

async function expectFacts({ pid }, test) {
  await expect(until(() => test(factsOf(pid)))).resolves.toBeTruthy();
}

onLinux('the facts of', () => {
  beforeAll(() => {
    const included = readdirSync(join(root, 'native/linux')).map((file) => `native/linux/${file}`);
    reader = compile(
      'c++',
      ['test/ending/fixtures/facts.cc'],
      ['-std=c++20', '-Inative'],
      included,
    );
    subject = compile('cc', ['test/ending/fixtures/subject.c'], ['-pthread']);
  });

  test('an idle process are all false', async (context) => {
    const child = await started(context, 'exec "$0" idle');
    const counts = ['cpuMs', 'printedBytes', 'storedBytes'];
    await expectFacts(child, (facts) =>
      Object.entries(facts).every(([name, value]) => value === 0 || counts.includes(name)),
    );
  });

  test.for([
    ['one that ignores the signal', `trap '' TERM; exec "$0" idle`, (f) => f.ignores && !f.handles],
    [
      'one that handles it',
      'trap : TERM; echo; read',
      (f) => f.handles && !f.ignores && !f.followsResizes,
    ],
    ['one that follows resizes', 'trap : WINCH; echo; read', (f) => f.followsResizes],
    ['one whose second thread computes', 'exec "$0" thread', (f) => f.isRunnable && f.cpuMs > 50],
    ['one in disk wait', 'exec "$0" disk', (f) => f.waitsForDisk],
    [
      'one whose child has computed',
      `head -c 100000000 /dev/zero | md5sum; exec "$0" idle`,
      (f) => f.cpuMs > 50 && !f.isRunnable,
    ],
    ['one that has printed', 'printf %1000s; read', (f) => f.printedBytes >= 1000],
    ['one that waits for its reader', 'exec yes', (f) => f.waitsToPrint && !f.isRunnable],
    [
      'a filter whose writer lives',
      'exec 3<&0; exec < <(echo four; read <&3); echo; exec sleep 600',
      (f) => f.pipe && f.unread === 5 && !f.hasEnded,
    ],
    [
      'a filter whose input has ended',
      'exec < <(echo four); echo; exec sleep 600',
      (f) => f.unread === 5 && f.hasEnded,
    ],
    [
      'a filter on a named pipe',
      'mkfifo f; exec <> f; echo four > f; echo; exec sleep 600',
      (f) => f.pipe && f.unread === 5 && !f.hasEnded,
    ],
    [
      'a filter on a named pipe that has ended',
      'mkfifo f; : > f & exec < f; wait; echo; exec sleep 600',
      (f) => f.pipe && f.hasEnded,
    ],
    [
      'a filter that waits on an empty pipe',
      'mkfifo f; exec <> f; echo; exec sleep 600',
      (f) => f.pipe && !f.hasEnded,
    ],
  ])('%s', async ([, script, test], context) => expectFacts(await started(context, script), test));

  test('one that has stored, unless the kernel keeps no count', async (context) => {
    const child = await started(context, 'head -c 2000000 /dev/zero > file; echo; read');
    needStorage(context, child);
    expect(factsOf(child.pid).storedBytes).toBeGreaterThanOrEqual(2_000_000);
    const env = { PROCGUARD_DISABLE: 'io-file' };
    expect(factsOf(child.pid, { env })).toMatchObject({ storedBytes: 0, printedBytes: 0 });
    const { limits } = await elsewhere(({ capabilities }) => capabilities(), { env });
    expect(limits.join('\n')).toMatch(/saving cannot be told.*not captured is not seen/s);
  });

  test.for(['', 'statx'])(
    'a filter that prints are read with %j disabled',
    async (off, context) => {
      const child = await started(context, 'exec < <(echo four); read -n 1; echo; exec sleep 600');
      const facts = factsOf(child.pid, { env: { PROCGUARD_DISABLE: off } });
      expect(facts).toMatchObject({ unread: 4 });
      expect(facts.printedBytes).toBeGreaterThan(0);
    },
  );

  test('one that has no output show no printing', async (context) => {
    const child = await started(
      context,
      'echo; exec > /dev/null 2>&1; printf %1000s; exec sleep 600',
    );
    await expectFacts(child, (facts) => facts.printedBytes === 0);
  });

  test.for([
    ['idle', 1],
    ['sigwait', 0],
  ])('%s, right after SIGTERM, tell whether it has survived', async ([what, isDying], context) => {
    const child = await started(context, `exec "$0" ${what}`);
    child.kill();
    expect(factsOf(child.pid)).toMatchObject({ isDying, handles: 0, ignores: 0 });
  });

  test('one whose first thread has ended do not say that it is dying', async (context) => {
    const child = await started(context, 'exec "$0" headless');
    await until(() => stateOf(child.pid) === 'Z');
    expect(factsOf(child.pid).isDying).toBe(0);
  });

  test("an earlier owner of a pid are not the present one's", async (context) => {
    const child = await started(context, 'trap : TERM; echo; read');
    expect(factsOf(child.pid, { words: ['earlier'] })).toMatchObject({ isDying: 1, handles: 0 });
  });
});
