// What a guard does to its host's life, and what outlives the host on purpose.

import { spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import { CLEAN_EXIT, expectUnharmed } from '../gauntlet/guarded.mjs';
import { scenarioCommand, startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { untilGone } from '../helpers/processes.mjs';

describeMatrix(['tree', 'group'])('with containment %s', (containment, test) => {
  function start(context, shape, scenario, options) {
    const tree = specimen(context, shape);
    const settings = { containment, stdio: 'ignore', gracePeriod: 20, ...options };
    const host = startScenario(context, { call: [...tree.command, settings] }, scenario);
    return { tree, host };
  }

  test.for([
    ['detached and unref()', { detached: true }, 'unref'],
    ['release()', {}, 'release'],
  ])('%s lets a child outlive a host that exits at once', async ([, options, method], context) => {
    const tree = specimen(context, 'witness');
    const call = [...tree.command, { containment, stdio: 'ignore', ...options }];
    const host = startScenario(
      context,
      { call, method },
      async ({ procguard, call, method, go }) => {
        const child = procguard.spawn(...call);
        await go();
        child[method]();
        process.exit(0);
      },
    );
    await tree.ready();
    host.go();
    expect(await host.status).toEqual(CLEAN_EXIT);
    await untilGone(tree.parent);
    await expectUnharmed(tree);
  });

  test('release() holds when the host is killed right after it', async (context) => {
    const { tree, host } = start(context, 'witness', async ({ procguard, call, go }) => {
      const child = procguard.spawn(...call);
      await go();
      child.release();
      process.kill(process.pid, 'SIGKILL');
    });
    await tree.ready();
    host.go();
    await host.status;
    await untilGone(tree.parent);
    await expectUnharmed(tree);
  });

  test('detached alone does not disarm', async (context) => {
    const scenario = async ({ procguard, call, go }) => {
      procguard.spawn(...call);
      await go();
      process.exit(0);
    };
    const { tree, host } = start(context, 'deaf-child', scenario, { detached: true });
    await tree.ready();
    host.go();
    await tree.gone();
  });

  test('unref() alone lets the host exit, and the tree goes with it', async (context) => {
    const { tree, host } = start(context, 'deaf-child', async ({ procguard, call, go }) => {
      const child = procguard.spawn(...call);
      child.unref();
      void child.ended;
      await go();
    });
    await tree.ready();
    host.endInput();
    expect(await host.status).toEqual(CLEAN_EXIT);
    await tree.gone();
  });

  test('leftovers do not keep the host alive', async (context) => {
    const { tree, host } = start(context, 'leader-gone', ({ procguard, call }) => {
      procguard.spawn(...call);
    });
    expect(await host.status).toEqual(CLEAN_EXIT);
    expect(tree.leader).toBeDefined();
    await tree.gone();
  });

  test('awaiting ended keeps the host alive for leftovers', async (context) => {
    const { tree, host } = start(context, 'leader-gone', async ({ procguard, call, report }) => {
      const child = procguard.spawn(...call);
      report({ exited: await child.exited });
      report({ ended: await child.ended });
    });
    await Promise.all([host.next('exited'), tree.ready()]);
    await tree.end();
    expect(await host.next('ended')).toMatchObject({ stopped: [] });
    expect(await host.status).toEqual(CLEAN_EXIT);
  });

  test("awaiting stop() keeps the host alive, even for an unref'd child", async (context) => {
    const { tree, host } = start(context, 'deaf', async ({ procguard, call, report, go }) => {
      const child = procguard.spawn(...call);
      child.unref();
      await go();
      process.stdin.destroy();
      report({ stopped: await child.stop({ gracePeriod: 100 }) });
    });
    await tree.ready();
    host.go();
    expect(await host.next('stopped')).toMatchObject({ forced: true });
    expect(await host.status).toEqual(CLEAN_EXIT);
  });

  test('an escalation completes although the host exits 9 ms into it', async (context) => {
    const scenario = async ({ procguard, call, go }) => {
      const child = procguard.spawn(...call);
      await go();
      child.stop();
      setTimeout(() => process.exit(0), 9);
    };
    const { tree, host } = start(context, 'deaf-child', scenario, { gracePeriod: 300 });
    await tree.ready();
    host.go();
    expect(await host.status).toEqual(CLEAN_EXIT);
    await tree.gone();
  });

  test('a stop goes on while the event loop is blocked', async (context) => {
    const { tree, host } = start(
      context,
      'deaf-child',
      async ({ procguard, call, go, blockUntil }) => {
        const child = procguard.spawn(...call);
        await go();
        child.stop();
        blockUntil();
      },
    );
    await tree.ready();
    host.go();
    await tree.gone();
    expect(host.running).toBe(true);
  });
});

describe('procguard inside procguard', () => {
  const inner = ({ procguard, command, options, release, stay }) => {
    process.on('SIGTERM', () => {});
    const child = procguard.spawn(...command, { stdio: 'ignore', ...options });
    if (release) child.release();
    stay();
  };

  test("both end on the outer guard's time", async (context) => {
    const tree = specimen(context, 'deaf-child');
    const input = { command: tree.command, options: { gracePeriod: FOREVER } };
    const outer = spawn(...scenarioCommand(inner, input), { gracePeriod: 100 });
    await tree.ready();
    expect(await outer.stop()).toMatchObject({ forced: true, survivors: [] });
    expect(tree.alive).toBe(false);
  });

  test('the outer guard ends what the inner one released', async (context) => {
    const tree = specimen(context, 'deaf-child');
    const input = { command: tree.command, release: true };
    const outer = spawn(...scenarioCommand(inner, input), { gracePeriod: 0 });
    await tree.ready();
    await outer.stop();
    expect(tree.alive).toBe(false);
  });
});
