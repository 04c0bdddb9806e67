import { expect } from 'vitest';
import { specimen } from '../gauntlet/specimen.mjs';
import { hasOwnPidMax } from '../helpers/pid-limit.mjs';
import { need } from '../helpers/requirements.mjs';
import {
  ECHOED,
  expectEndsWithHost,
  hostEndings,
  inEachMode,
  SEEN_EMPTY,
  survive,
  treeOf,
} from './support.mjs';

const via = ['prlimit', '--nofile=128'];

/** Nothing but `error` until there is enough, and from then on nothing but success. */
function expectThreshold(outcomes, error) {
  const enough = outcomes.findIndex((outcome) => !outcome.error);
  expect(enough).toBeGreaterThan(0);
  expect(outcomes).toEqual(outcomes.map((_, free) => (free < enough ? { error } : ECHOED)));
}

inEachMode((mode, test) => {
  test.for(['at first use', 'later'])('0 to 20 free descriptors, %s', async (when, context) => {
    const { outcomes, before, after, limits } = await survive(
      context,
      { ...mode, via, when },
      async ({ when, echo, takeDescriptors, fs, procguard, until, otherProcesses }) => {
        const count = () => fs.readdirSync('/proc/self/fd').length;
        const attempt = async (available) => {
          const free = takeDescriptors();
          free(available);
          const outcome = await echo();
          free();
          await until(() => otherProcesses().length === 0);
          return outcome;
        };
        if (when === 'later') await echo();
        const outcomes = [];
        while (outcomes.length <= 20) outcomes.push(await attempt(outcomes.length));
        const before = count();
        for (let available = 0; available <= 20; available++) await attempt(available);
        await until(() => count() <= before, 'no descriptor is left', 20_000).catch(() => {});
        return { outcomes, before, after: count(), limits: procguard.capabilities() };
      },
    );
    expectThreshold(outcomes, 'EMFILE');
    expect(after).toBeLessThanOrEqual(before);
    expect(limits).toMatchObject({ addon: true, containment: 'tree', completeTrees: true });
  });

  test('the default containment is not weakened by a lack of descriptors', async (context) => {
    const outcomes = await survive(context, { ...mode, via }, async ({ echo, takeDescriptors }) => {
      const free = takeDescriptors();
      const outcomes = [];
      for (; outcomes.length <= 20; free(1)) outcomes.push(await echo({ containment: undefined }));
      free();
      return outcomes;
    });
    expect([outcomes[0], outcomes.at(-1)]).toEqual([{ error: 'EMFILE' }, ECHOED]);
  });

  test('a stop needs no free descriptor', async (context) => {
    const input = { ...mode, via, tree: treeOf(context, 'deaf-child') };
    const result = await survive(context, input, async ({ hold, tree, takeDescriptors }) => {
      const { stop } = await hold(tree);
      return stop(takeDescriptors());
    });
    expect(result).toMatchObject({ ...SEEN_EMPTY, leader: { signal: 'SIGTERM' } });
  });

  test.for(hostEndings(mode))("nor does the host's end by %s", ([how, status], context) => {
    const input = { ...mode, via, how, status, specimen: specimen(context, 'deaf-child') };
    return expectEndsWithHost(context, input, async ({ hold, tree, takeDescriptors, ...host }) => {
      await hold(tree);
      takeDescriptors();
      await host.endHost(host.how);
    });
  });

  test.for(['at first use', 'later'])('0 to 6 free pids, %s', async (when, context) => {
    need(context, hasOwnPidMax, 'pid_max is not per namespace on this kernel');
    const outcomes = await survive(context, { ...mode, when }, async (host) => {
      if (host.when === 'later') await host.echo();
      const free = await host.takePids();
      const outcomes = [];
      for (; outcomes.length <= 6; await free(1)) {
        const { length } = host.otherProcesses();
        outcomes.push(await host.echo());
        await host.until(() => host.otherProcesses().length === length);
      }
      await free();
      return outcomes;
    });
    expectThreshold(outcomes, 'EAGAIN');
  });

  test('a stop needs no free pid', async (context) => {
    need(context, hasOwnPidMax, 'pid_max is not per namespace on this kernel');
    const input = { ...mode, tree: treeOf(context, 'respawner') };
    const result = await survive(context, input, async ({ hold, tree, takePids }) => {
      const { stop } = await hold(tree);
      const free = await takePids();
      return stop().finally(free);
    });
    expect(result).toMatchObject(SEEN_EMPTY);
  });
});
