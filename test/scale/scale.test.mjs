import { describe, expect, test } from 'vitest';
import { expectEndsWithHost, SEEN_EMPTY, survive } from '../faults/support.mjs';
import { specimen } from '../gauntlet/specimen.mjs';

async function holdAndStop({ hold, tree, otherProcesses }) {
  const { stop } = await hold(tree, { gracePeriod: 100 });
  const population = otherProcesses().length;
  const { stopped, ...report } = await stop();
  return { ...report, population, named: stopped.length };
}

async function holdAndDie({ hold, tree, endHost }) {
  await hold(tree, { gracePeriod: 100 });
  await endHost('SIGKILL');
}

/** Sixteen hoppers that never pause. Their leash, their own timer and the namespace bound them. */
function storm(context) {
  const tree = specimen(context, 'hopper', 0);
  const script = 'for _ in $(seq 16); do "$@" & done; wait';
  tree.command = ['sh', ['-c', script, 'sh', ...tree.command.flat()]];
  return tree;
}

const dying = { api: 'spawn', containment: 'tree', status: 137 };

if (process.platform === 'linux') {
  describe('stop() names every member, and sees the tree empty', () => {
    test.for([
      ['wide', 5000, 'tree'],
      ['wide', 5000, 'group'],
      ['deep', 500, 'tree'],
    ])('%s, %d processes, as a %s', async ([shape, size, containment], context) => {
      const tree = specimen(context, shape, size - 1);
      const result = await survive(context, { api: 'spawn', containment, tree }, holdAndStop);
      const population = size + (containment === 'tree' ? 1 : 0);
      expect(result).toMatchObject({ population, named: size, survivors: [], alive: false });
      expect(result.unverified).toBeUndefined();
    });
  });

  test('a chain of 500 sessions ends with a killed host', (context) => {
    const input = { ...dying, specimen: specimen(context, 'deep', 499) };
    return expectEndsWithHost(context, input, holdAndDie);
  });

  describe('sixteen members that fork and call setsid as fast as they can', () => {
    test('are stopped', async (context) => {
      const tree = { ...storm(context), ready: 16 };
      const result = await survive(
        context,
        { api: 'spawn', containment: 'tree', tree },
        holdAndStop,
      );
      expect(result).toMatchObject(SEEN_EMPTY);
      expect(result.unverified).toBeUndefined();
    });

    test('end with a killed host', (context) =>
      expectEndsWithHost(context, { ...dying, specimen: storm(context), ready: 16 }, holdAndDie));
  });
}
