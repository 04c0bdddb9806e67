import { spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import {
  CLEAN_EXIT,
  expectUnharmed,
  killedBy,
  numbersOf,
  pidsOf,
  sorted,
  spawnShape,
} from '../gauntlet/guarded.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive } from '../helpers/processes.mjs';

describe.for(['tree', 'group'])('stopping a %s', (containment) => {
  const start = (context, shape, options) =>
    spawnShape(context, shape, { containment, gracePeriod: FOREVER, ...options });

  test('names every member, and is not forced if SIGTERM is enough', async (context) => {
    const { tree, child } = await start(context, 'grandchild');
    const report = await child.stop();
    expect(tree.members.filter(isAlive)).toEqual([]);
    expect(pidsOf(report.stopped)).toEqual(sorted(tree.members));
    expect(report.stopped[0]).toEqual({ pid: expect.any(Number), name: 'shape' });
    expect(report).toEqual({ stopped: report.stopped, survivors: [], forced: false });
    expect(await child.ended).toEqual(report);
    expect(await child.exited).toEqual(killedBy('SIGTERM'));
  });

  test('lets a well-behaved child finish', async (context) => {
    const { tree, child } = await start(context, 'polite');
    expect(await child.stop()).toMatchObject({ forced: false });
    expect(tree.signals()).toEqual(numbersOf('SIGTERM'));
    expect(await child.exited).toEqual(CLEAN_EXIT);
  });

  test('sends SIGKILL after the grace period, though the leader died at once', async (context) => {
    const { tree, child } = await start(context, 'deaf-child', { gracePeriod: 200 });
    const began = performance.now();
    expect(await child.stop()).toMatchObject({ forced: true, survivors: [] });
    expect(performance.now() - began).toBeGreaterThanOrEqual(195);
    expect(tree.alive).toBe(false);
    expect(await child.exited).toEqual(killedBy('SIGTERM'));
  });

  test('with no grace period sends only SIGKILL', async (context) => {
    const { tree, child } = await start(context, 'witness');
    expect(await child.stop({ gracePeriod: 0 })).toMatchObject({ forced: true });
    expect(tree.signals()).toEqual([]);
    expect(await child.exited).toEqual(killedBy('SIGKILL'));
  });

  test('sends killSignal and SIGCONT once, and a later stop can shorten the wait', async (context) => {
    const { tree, child } = await start(context, 'witness');
    const first = child.stop({ killSignal: 'SIGINT' });
    await tree.logged('signal', 2);
    const reports = await Promise.all([first, child.stop(), child.stop({ gracePeriod: 100 })]);
    expect(sorted(tree.signals())).toEqual(numbersOf('SIGINT', 'SIGCONT'));
    expect(pidsOf(reports[0].stopped)).toEqual([child.pid]);
    expect([...reports, await child.stop()]).toEqual(Array(4).fill(reports[0]));
  });

  test('a later stop cannot lengthen the wait', async (context) => {
    const { child } = await start(context, 'deaf');
    const reports = await Promise.all([child.stop({ gracePeriod: 50 }), child.stop()]);
    expect(reports).toMatchObject([{ forced: true }, { forced: true }]);
  });

  test('works straight after spawn', async (context) => {
    const tree = specimen(context, 'respawner');
    for (let round = 0; round < 20; round++) {
      const child = spawn(...tree.command, { containment, stdio: 'ignore' });
      expect(await child.stop({ gracePeriod: round % 3 })).toMatchObject({ survivors: [] });
      expect(tree.alive).toBe(false);
    }
  });

  test('reports only once members have stopped replacing each other', async (context) => {
    const { tree, child } = await start(context, 'respawner', { gracePeriod: 200 });
    const stopping = child.stop();
    expect(await stopping).toMatchObject({ forced: true, survivors: [] });
    expect(tree.alive).toBe(false);
    expect(tree.members.filter(isAlive)).toEqual([]);
  });

  test('a tree that ended by itself has nothing to report', async () => {
    const child = spawn('true', [], { containment });
    const empty = { stopped: [], survivors: [], forced: false };
    expect(await child.ended).toEqual(empty);
    expect(await child.stop()).toEqual(empty);
  });

  test('kill() runs the whole sequence', async (context) => {
    const { tree, child } = await start(context, 'deaf-child', { gracePeriod: 50 });
    expect(child.kill()).toBe(true);
    expect(await child.ended).toMatchObject({ forced: true });
    expect(tree.alive).toBe(false);
  });

  test("kill('SIGKILL') kills the whole tree at once", async (context) => {
    const { tree, child } = await start(context, 'respawner');
    expect(child.kill('SIGKILL')).toBe(true);
    await child.ended;
    expect(tree.alive).toBe(false);
  });

  test('kill() reaches what outlived the leader', async (context) => {
    const { tree, child } = await start(context, 'leader-gone');
    await child.exited;
    child.kill();
    await tree.gone();
  });

  test('an abort signal runs the whole sequence', async (context) => {
    const controller = new AbortController();
    const options = { gracePeriod: 50, signal: controller.signal };
    const { tree, child } = await start(context, 'deaf-child', options);
    const errors = [];
    child.on('error', (error) => errors.push(error.name));
    controller.abort();
    await child.ended;
    expect(tree.alive).toBe(false);
    expect(errors).toEqual(['AbortError']);
  });

  test('a launcher and a server that ignores end of input both go', async (context) => {
    const tree = specimen(context, 'deaf');
    const launcher = ['-c', '"$@"; exit', 'sh', ...tree.command.flat()];
    const child = spawn('sh', launcher, { containment, gracePeriod: 50 });
    await tree.ready();
    child.stdin.end();
    expect(pidsOf((await child.stop()).stopped)).toEqual(sorted([child.pid, tree.leader]));
    expect(tree.alive).toBe(false);
  });

  test.for([
    [{ gracePeriod: -1 }, RangeError, /gracePeriod/],
    [{ gracePeriod: Number.NaN }, RangeError, /gracePeriod/],
    [{ gracePeriod: '5' }, TypeError, /gracePeriod/],
    [{ killSignal: 'SIGNOPE' }, TypeError, /SIGNOPE/],
    ['SIGTERM', TypeError, /options/],
  ])('refuses %j and signals nobody', async ([options, kind, message], context) => {
    const { tree, child } = await start(context, 'witness');
    const attempt = (async () => child.stop(options))();
    await expect(attempt).rejects.toThrow(kind);
    await expect(attempt).rejects.toThrow(message);
    await expectUnharmed(tree);
  });
});

describe('only a keeper', () => {
  test('gives a stopped member and a daemon their grace period too', async (context) => {
    const { tree, child } = await spawnShape(context, 'polite-family', { gracePeriod: FOREVER });
    expect(await child.stop()).toMatchObject({ forced: false });
    expect(pidsOf(tree.events('finished'))).toEqual(sorted(tree.members));
  });

  if (process.platform === 'linux') {
    test('tells two anonymous daemons apart', async (context) => {
      const doomed = await spawnShape(context, 'scrubbed-daemon', { gracePeriod: 20 });
      const spared = await spawnShape(context, 'scrubbed-daemon');
      await doomed.child.stop();
      expect(doomed.tree.alive).toBe(false);
      expect(spared.tree.members.filter(isAlive)).toHaveLength(2);
    });
  }
});
