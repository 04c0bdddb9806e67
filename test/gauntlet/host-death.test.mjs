import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { untilGone } from '../helpers/processes.mjs';
import { CLEAN_EXIT, killedBy, numbersOf, pidsOf, sorted } from './guarded.mjs';
import { startScenario } from './scenario.mjs';
import { specimen } from './specimen.mjs';

const spawners = {
  spawn: ({ procguard, command, gracePeriod }) => {
    procguard.spawn(...command, { gracePeriod, stdio: 'ignore' });
  },
  wrap: ({ procguard, require, command, gracePeriod }) => {
    const wrapped = procguard.wrap(...command, { gracePeriod });
    require('node:child_process').spawn(wrapped.command, wrapped.args, { stdio: 'ignore' });
  },
};

describe.for(Object.entries(spawners))('after SIGKILL of a host that used %s', ([, scenario]) => {
  async function killHostOf(context, tree, gracePeriod) {
    const host = startScenario(context, { command: tree.command, gracePeriod }, scenario);
    await tree.ready();
    const began = performance.now();
    host.kill('SIGKILL');
    await tree.gone();
    await untilGone(tree.parent);
    return performance.now() - began;
  }

  test('every well-behaved member gets one SIGTERM, and time to finish', async (context) => {
    const tree = specimen(context, 'polite-family');
    await killHostOf(context, tree, FOREVER);
    expect(pidsOf(tree.events('finished'))).toEqual(sorted(tree.members));
    expect(tree.members.map((pid) => tree.signals(pid))).toEqual(
      Array(3).fill(numbersOf('SIGTERM')),
    );
  });

  test('a member that takes too long has the whole grace period, and no more', async (context) => {
    const tree = specimen(context, 'polite', 80_000);
    expect(await killHostOf(context, tree, 500)).toBeGreaterThanOrEqual(495);
    expect(tree.events('finished')).toEqual([]);
  });

  test('a spinning server behind a launcher is gone', async (context) => {
    const tree = specimen(context, 'spinner');
    await killHostOf(context, tree, 20);
    await untilGone(...tree.members);
  });
});

test("a sibling that inherited the host's descriptors does not hide its death", async (context) => {
  const [tree, sibling] = [specimen(context, 'deaf'), specimen(context, 'lone')];
  const input = { guarded: tree.command, plain: sibling.command };
  const host = startScenario(context, input, ({ procguard, require, guarded, plain }) => {
    procguard.spawn(...guarded, { gracePeriod: 0 });
    require('node:child_process').spawn(...plain);
  });
  await Promise.all([tree.ready(), sibling.ready()]);
  host.kill('SIGKILL');
  await tree.gone();
  expect(sibling.alive).toBe(true);
});

test.for(['tree', 'group'])(
  'a spinning host dies of SIGINT, and its %s too',
  async (containment, context) => {
    const tree = specimen(context, 'deaf-child');
    const call = [...tree.command, { containment, gracePeriod: 20 }];
    const host = startScenario(context, { call }, ({ procguard, call }) => {
      procguard.spawn(...call);
      for (const deadline = Date.now() + 60_000; Date.now() < deadline; );
    });
    await tree.ready();
    host.kill('SIGINT');
    expect(await host.status).toEqual(killedBy('SIGINT'));
    await tree.gone();
  },
);

test('a host that runs out of memory leaves nothing', async (context) => {
  const tree = specimen(context, 'daemon');
  const scenario = async ({ procguard, command, go }) => {
    procguard.spawn(...command);
    await go();
    for (const hoard = []; ; ) hoard.push(new Array(100_000).fill(0));
  };
  const nodeFlags = ['--max-old-space-size=20'];
  const host = startScenario(context, { command: tree.command }, scenario, { nodeFlags });
  await tree.ready();
  host.go();
  expect(await host.status).not.toEqual(CLEAN_EXIT);
  await tree.gone();
});
