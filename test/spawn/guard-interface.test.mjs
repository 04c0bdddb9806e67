import { checkIdentity, spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import { expectUnharmed, numbersOf, pidsOf, sorted, spawnShape } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';

const EMPTY = { stopped: [], survivors: [], forced: false };

describe.for(['tree', 'group'])('a guard of a %s', (containment) => {
  const start = (context, shape, options) =>
    spawnShape(context, shape, { containment, ...options });

  test("has the command's identity, which follows exec", async (context) => {
    const tree = specimen(context, 'lone');
    const child = spawn('sh', ['-c', 'exec "$@"', 'sh', ...tree.command.flat()], { containment });
    await tree.ready();
    const recorded = JSON.parse(JSON.stringify(child.identity));
    expect(recorded).toMatchObject({ pid: tree.leader, followExec: true });
    expect(checkIdentity(recorded)).toBe('same');
    await child.stop();
    expect(checkIdentity(recorded)).toBe('gone');
  });

  test('lists its live members, and nothing else', async (context) => {
    const { tree, child } = await start(context, 'grandchild');
    expect(pidsOf(child.tree())).toEqual(sorted(tree.members));
    const [leader, middle, last] = tree.members;
    expect(child.tree()).toContainEqual(
      expect.objectContaining({ pid: last, ppid: middle, name: 'shape' }),
    );
    process.kill(middle, 'SIGKILL');
    await untilGone(middle);
    expect(pidsOf(child.tree())).toEqual(sorted([leader, last]));
    await child.stop();
    expect(child.tree()).toEqual([]);
  });

  test('signals every member, and says when there is none', async (context) => {
    const { tree, child } = await start(context, 'grandchild');
    expect(() => child.signalTree('SIGNOPE')).toThrow(TypeError);
    expect(child.signalTree(0)).toBe(true);
    expect(child.signalTree('SIGUSR2')).toBe(true);
    expect(await child.ended).toEqual(EMPTY);
    expect(tree.alive).toBe(false);
    expect(child.signalTree('SIGUSR2')).toBe(false);
  });

  test('that never started is already over', async () => {
    const child = spawn('/no/such/program', [], { containment }).on('error', () => {});
    expect(child.identity).toBeUndefined();
    expect(child.tree()).toEqual([]);
    expect(child.signalTree('SIGKILL')).toBe(false);
    child.release();
    expect([await child.stop(), await child.ended]).toEqual([EMPTY, EMPTY]);
  });

  test('keeps leftovers guarded by default, and ends when they do', async (context) => {
    const { tree, child } = await start(context, 'leader-gone', { parameter: 7 });
    expect(await child.exited).toEqual({ code: 7, signal: null });
    const pause = new Promise((resolve) => setTimeout(resolve, 400, 'running'));
    expect(await Promise.race([child.ended, pause])).toBe('running');
    expect(pidsOf(child.tree())).toEqual([tree.members[1]]);
    await tree.end();
    expect(await child.ended).toEqual(EMPTY);
  });

  test("stops and names leftovers with 'stop'", async (context) => {
    const { tree, child } = await start(context, 'quitter', {
      leftovers: 'stop',
      gracePeriod: FOREVER,
    });
    const began = performance.now();
    child.kill('SIGUSR1');
    const report = await child.ended;
    expect(performance.now() - began).toBeGreaterThanOrEqual(245);
    expect(pidsOf(report.stopped)).toEqual([tree.members[1]]);
    expect(tree.alive).toBe(false);
  });

  test("lets leftovers go with 'release'", async (context) => {
    const { tree, child } = await start(context, 'leader-gone', { leftovers: 'release' });
    expect(await child.ended).toEqual(EMPTY);
    await child.stop({ gracePeriod: 0 });
    if (containment === 'tree') await untilGone(tree.parent);
    expect(isAlive(tree.members[1])).toBe(true);
  });

  test("still stops the whole tree with 'release', when asked to", async (context) => {
    const { tree, child } = await start(context, 'deaf-child', {
      leftovers: 'release',
      gracePeriod: 100,
    });
    expect(await child.stop()).toMatchObject({ forced: true });
    expect(tree.alive).toBe(false);
  });

  test('once released stops nothing, but still signals its child and sees it exit', async (context) => {
    const { tree, child } = await start(context, 'witness');
    child.release();
    child.release();
    expect(await child.ended).toEqual(EMPTY);
    expect(await child.stop({ gracePeriod: 0 })).toEqual(EMPTY);
    await expectUnharmed(tree);
    expect(child.kill('SIGKILL')).toBe(true);
    expect(await child.exited).toEqual({ code: null, signal: 'SIGKILL' });
  });

  test('cannot be released once a stop has begun', async (context) => {
    const { tree, child } = await start(context, 'deaf');
    const stopping = child.stop({ gracePeriod: 50 });
    child.release();
    expect(await stopping).toMatchObject({ forced: true });
    expect(tree.alive).toBe(false);
  });

  test('is neither ended nor disarmed by garbage collection', async (context) => {
    const tree = specimen(context, 'witness');
    const host = startScenario(
      context,
      { command: tree.command, containment },
      async ({ procguard, command, containment, report, go }) => {
        procguard.spawn(...command, { containment, gracePeriod: 0, stdio: 'ignore' }).unref();
        for (let round = 0; round < 5; round++) {
          await new Promise(setImmediate);
          globalThis.gc();
        }
        report({ collected: true });
        await go();
      },
      { nodeFlags: ['--expose-gc'] },
    );
    await Promise.all([host.next('collected'), tree.ready()]);
    await expectUnharmed(tree);
    host.go();
    await tree.gone();
  });
});

test('kill() sends other signals to the leader alone, and signalTree to all', async (context) => {
  const { tree, child } = await spawnShape(context, 'witness-pair', { ready: 2 });
  child.kill('SIGUSR1');
  await tree.logged('signal');
  child.signalTree('SIGUSR2');
  await until(() => tree.events('signal').length === 3);
  expect(tree.members.map((pid) => tree.signals(pid))).toEqual([
    numbersOf('SIGUSR1', 'SIGUSR2'),
    numbersOf('SIGUSR2'),
  ]);
});

test.for([
  [{ gracePeriod: -1 }, RangeError, /gracePeriod/],
  [{ gracePeriod: '1' }, TypeError, /gracePeriod/],
  [{ containment: 'walk' }, TypeError, /containment/],
  [{ terminal: true }, TypeError, /terminal/],
  [{ leftovers: 'wait' }, TypeError, /leftovers/],
  [{ label: 1 }, TypeError, /label/],
  [{ disclaim: 'yes' }, TypeError, /disclaim/],
  [{ containment: 'group', terminal: 'inherit' }, TypeError, /terminal/],
])('spawn refuses %j', ([options, kind, message]) => {
  expect(() => spawn('true', [], options)).toThrow(kind);
  expect(() => spawn('true', [], options)).toThrow(message);
});
