import { spawn as plainSpawn } from 'node:child_process';
import { guard, reaper, spawn } from 'procguard';
import { afterEach, describe, expect, test } from 'vitest';
import { expectUnharmed, pidsOf, sorted, spawnShape } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';

const listed = () => pidsOf(reaper.list().map(({ identity }) => identity));

afterEach(async () => {
  reaper.killAll();
  await reaper.stopAll();
});

describe.for(['tree', 'group'])('the guard of a %s', (containment) => {
  test('is listed from spawn until its tree is empty', async (context) => {
    const tree = specimen(context, 'leader-gone');
    const child = spawn(...tree.command, { containment, stdio: 'ignore' });
    expect(reaper.list()).toHaveLength(1);
    expect(reaper.list()[0]).toBe(child);
    await Promise.all([child.exited, tree.ready()]);
    expect(listed()).toEqual([child.pid]);
    await tree.end();
    await child.ended;
    expect(listed()).toEqual([]);
  });

  test('leaves when released, and is then spared', async (context) => {
    const { tree, child } = await spawnShape(context, 'witness', { containment });
    child.release();
    expect(listed()).toEqual([]);
    reaper.killAll();
    await reaper.stopAll();
    await expectUnharmed(tree);
  });

  test('is never listed if it did not start', () => {
    spawn('/no/such/program', [], { containment }).on('error', () => {});
    expect(listed()).toEqual([]);
  });
});

async function startOneOfEach(context, shape, gracePeriod) {
  const spawned = [
    await spawnShape(context, shape, { gracePeriod }),
    await spawnShape(context, shape, { gracePeriod, containment: 'group' }),
  ].map(({ tree }) => tree);
  const adopted = [true, false].map((detached) => {
    const tree = specimen(context, shape);
    guard(plainSpawn(...tree.command, { detached, stdio: 'ignore' }), { gracePeriod });
    return tree;
  });
  for (const tree of adopted) await tree.ready();
  return [...spawned, ...adopted];
}

test('stopAll stops every kind of guard, in one report', async (context) => {
  const trees = await startOneOfEach(context, 'deaf-child', 50);
  const report = await reaper.stopAll();
  expect(trees.filter((tree) => tree.alive)).toEqual([]);
  expect(pidsOf(report.stopped)).toEqual(sorted(trees.flatMap((tree) => tree.members)));
  expect(report).toMatchObject({ forced: true, survivors: [] });
  expect(listed()).toEqual([]);
  expect(await reaper.stopAll()).toEqual({ stopped: [], survivors: [], forced: false });
});

test('killAll gives no grace', async (context) => {
  const trees = await startOneOfEach(context, 'witness', FOREVER);
  reaper.killAll();
  for (const tree of trees) await tree.gone();
  expect(trees.flatMap((tree) => tree.signals())).toEqual([]);
});

test('killAll takes effect although the host is killed right after it', async (context) => {
  const tree = specimen(context, 'deaf-child');
  const input = { command: tree.command, gracePeriod: FOREVER };
  const host = startScenario(context, input, async ({ procguard, command, gracePeriod, go }) => {
    for (const containment of ['tree', 'group'])
      procguard.spawn(...command, { containment, gracePeriod });
    await go();
    procguard.reaper.killAll();
    process.kill(process.pid, 'SIGKILL');
  });
  await tree.ready(2);
  host.go();
  await tree.gone();
});
