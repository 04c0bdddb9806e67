import { setTimeout as delay } from 'node:timers/promises';
import { run } from 'procguard';
import { expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { hog, MIB, script } from './hog.mjs';
import { expectBetween, start } from './support.mjs';

// More than twice the longest pause between two looks at a tree.
const SEVERAL_LOOKS = 600;

onLinux('caps', () =>
  describeMatrix(['tree', 'group'])('under containment %s', (containment, test) => {
    // No single process is over the cap. The last figure is the most that the tree can reach.
    test.for([
      ['memoryBytes', 48 * MIB, 'for i in 1 2 3; do $0 hold=20 stay & done; wait', 70 * MIB],
      ['processes', 5, 'exec $0 fork=2 fork=2 stay', 9],
      ['cpuMs', 150, 'for i in {1..9}; do $0 burn=20; done; $0 stay', 400],
    ])('%s kills the tree, and the reason has the figures', async ([cap, limit, text, most]) => {
      const result = await run(...script(text), { containment, resources: { [cap]: limit } });
      const { exceeded, reached, survivors } = result.cleanup;
      expect(result).toMatchObject({ ok: false, outcome: 'aborted', signal: 'SIGKILL' });
      expect([exceeded, survivors]).toEqual([cap, []]);
      expectBetween(reached, limit + 1, most);
      expect(result.reason).toMatch(new RegExp(`${reached}\\b.*${limit}\\b.*resources.${cap}`));
      await untilGone(...result.cleanup.stopped.map(({ pid }) => pid));
    });

    test('spare a pre-forking server until its workers copy what they share', async (context) => {
      const resources = { memoryBytes: 64 * MIB, processes: 6, cpuMs: 30_000 };
      const steps = 'hold=32 fork=5 say ask write stay';
      const child = start(context, hog(steps), { containment, resources });
      const pids = (await child.hear(6)).map(({ pid }) => pid);
      await delay(SEVERAL_LOOKS);
      expect(pids.filter(isAlive)).toEqual(pids);
      // That changes nobody's resident size.
      child.stdin.write('......');
      expect(await child.ended).toMatchObject({ exceeded: 'memoryBytes', forced: true });
      expect(pids.filter(isAlive)).toEqual([]);
      expect((await child.usage()).peakMemoryBytes).toBeGreaterThan(64 * MIB);
    });

    test('do not count what has been given back', async () => {
      const steps = 'for i in {1..8}; do $0 hold=24 pause=40; done';
      const resources = { memoryBytes: 40 * MIB, processes: 2 };
      const result = await run(...script(steps), { containment, resources });
      expect([result.ok, result.cleanup.exceeded]).toEqual([true, undefined]);
    });

    test('hold for leftovers, which ignore SIGTERM, after the leader has exited', async (context) => {
      const options = { containment, resources: { processes: 3 }, gracePeriod: 100_000 };
      const child = start(context, script('trap "" TERM; $0 say pause=200 fork=3 stay &'), options);
      const [{ pid }] = await child.hear();
      expect(await child.ended).toMatchObject({ exceeded: 'processes', reached: 4 });
      expect(isAlive(pid)).toBe(false);
    });

    test('hold during the grace period of a stop', async (context) => {
      const options = { containment, resources: { memoryBytes: 16 * MIB }, gracePeriod: 100_000 };
      const child = start(context, script('trap "" TERM; exec $0 say ask hold=32 stay'), options);
      await child.hear();
      const stopped = child.stop();
      child.stdin.write('.');
      expect(await stopped).toMatchObject({ exceeded: 'memoryBytes' });
    });

    test('are lifted by release()', async (context) => {
      const resources = { memoryBytes: 16 * MIB, processes: 1, cpuMs: 100 };
      const steps = 'say ask hold=32 burn=120 fork=1 say ask';
      const child = start(context, hog(steps), { containment, resources });
      await child.hear();
      child.release();
      expect(await child.ended).not.toHaveProperty('exceeded');
      child.stdin.write('.');
      const pids = (await child.hear(2)).map(({ pid }) => pid);
      await delay(SEVERAL_LOOKS);
      const alive = pids.filter(isAlive);
      child.stdin.end('..');
      expect([alive, await child.exited]).toEqual([pids, { code: 0, signal: null }]);
      await untilGone(...pids);
    });
  }),
);
