import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { execa } from 'execa';
import { guard, spawn as guardedSpawn, reaper } from 'procguard';
import { describe, expect, test } from 'vitest';
import { CLEAN_EXIT, expectUnharmed, killedBy, pidsOf, sorted } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';

const EMPTY = { stopped: [], survivors: [], forced: false };

async function spawnPlain(context, shape, detached) {
  const tree = specimen(context, shape);
  const child = spawn(...tree.command, { detached, stdio: 'ignore' });
  await tree.ready();
  return { tree, child };
}

describe.for([
  ['group', true],
  ['walk', false],
])('adopted as a %s', ([containment, detached]) => {
  test.for(['child', 'pid'])('by %s, a tree is listed and stopped', async (by, context) => {
    const { tree, child } = await spawnPlain(context, 'deaf-child', detached);
    const exited = once(child, 'exit');
    const adopted = guard(by === 'pid' ? child.pid : child, { gracePeriod: 50 });
    expect(adopted).toMatchObject({ containment, identity: { pid: child.pid } });
    expect(reaper.list()).toContain(adopted);
    expect(pidsOf(adopted.tree())).toEqual(sorted(tree.members));

    const report = await adopted.stop();
    expect(tree.alive).toBe(false);
    expect(pidsOf(report.stopped)).toEqual(sorted(tree.members));
    expect(report).toMatchObject({ forced: true, survivors: [] });
    expect(reaper.list()).not.toContain(adopted);
    expect(await exited).toEqual([null, 'SIGTERM']);
  });

  test('execa still sees its own result', async (context) => {
    const tree = specimen(context, 'grandchild');
    const subprocess = execa(...tree.command, { detached, reject: false });
    const adopted = guard(subprocess, { gracePeriod: FOREVER });
    await tree.ready();
    expect(await adopted.stop()).toMatchObject({ forced: false });
    expect(tree.alive).toBe(false);
    expect(await subprocess).toMatchObject({ signal: 'SIGTERM', isTerminated: true });
  });

  test('a tree that ends by itself ends its guard', async (context) => {
    const { tree, child } = await spawnPlain(context, 'grandchild', detached);
    const adopted = guard(child);
    await tree.end();
    expect(await adopted.ended).toMatchObject(EMPTY);
  });

  test('members that replace each other are all stopped', async (context) => {
    const { tree, child } = await spawnPlain(context, 'respawner', detached);
    expect(await guard(child).stop({ gracePeriod: 50 })).toMatchObject({ survivors: [] });
    expect(tree.alive).toBe(false);
  });

  test('a released tree is left alone', async (context) => {
    const { tree, child } = await spawnPlain(context, 'witness', detached);
    const adopted = guard(child);
    adopted.release();
    await adopted.stop({ gracePeriod: 0 });
    await expectUnharmed(tree);
  });

  test.for(['exit', 'SIGINT'])('a tree goes with the host on %s', async (ending, context) => {
    const tree = specimen(context, 'deaf-child');
    const input = { call: [...tree.command, { detached, stdio: 'ignore' }] };
    const host = startScenario(context, input, async ({ procguard, require, call, report, go }) => {
      procguard.guard(require('node:child_process').spawn(...call));
      report({ guarded: true });
      await go();
      process.exit(0);
    });
    await Promise.all([host.next('guarded'), tree.ready()]);
    if (ending === 'exit') host.go();
    else host.kill(ending);
    expect(await host.status).toEqual(ending === 'exit' ? CLEAN_EXIT : killedBy(ending));
    await tree.gone();
  });
});

test('a walk reaches visible descendants in other sessions', async (context) => {
  const { tree, child } = await spawnPlain(context, 'deep', false);
  await guard(child).stop({ gracePeriod: 20 });
  expect(tree.alive).toBe(false);
});

test.for(['keep', 'stop'])(
  "an adopted group outlasts its leader with leftovers '%s'",
  async (leftovers, context) => {
    const { tree, child } = await spawnPlain(context, 'quitter', true);
    const adopted = guard(child, { leftovers });
    child.kill('SIGUSR1');
    await once(child, 'exit');
    const report = await (leftovers === 'keep' ? adopted.stop() : adopted.ended);
    expect(pidsOf(report.stopped)).toEqual([tree.members[1]]);
    expect(tree.alive).toBe(false);
  },
);

test('a child that has exited, or never started, gives a guard that is over', async () => {
  const [exited, failed] = [spawn('true'), spawn('/no/such/program').on('error', () => {})];
  await once(exited, 'exit');
  for (const adopted of [guard(exited), guard(failed)]) {
    expect(await adopted.stop()).toMatchObject(EMPTY);
    expect(adopted.signalTree('SIGKILL')).toBe(false);
    expect(reaper.list()).not.toContain(adopted);
  }
});

test('a child that is guarded already keeps its stronger guard', async () => {
  const child = guardedSpawn('cat');
  expect(guard(child).containment).toBe('tree');
  await child.stop();
});

test.for([[undefined], [null], ['12'], [{}]])('guard(%j) is a TypeError', ([target]) => {
  expect(() => guard(target)).toThrow(TypeError);
});
