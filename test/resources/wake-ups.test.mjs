import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { hog } from './hog.mjs';
import { countSleeps } from './sleeps.mjs';
import { start } from './support.mjs';

// Longer than any interval at which the library looks at a tree.
const WINDOW = 1100;

async function wakeUpsInWindow(child) {
  const before = countSleeps(child);
  await delay(WINDOW);
  return countSleeps(child) - before;
}

onLinux('an idle tree', () =>
  describe.for(['tree', 'group'])('under containment %s', (containment) => {
    test('wakes nobody if it has no cap, even after a look at it', async (context) => {
      const child = start(context, hog('fork=3 say stay'), { containment });
      await child.hear(4);
      expect((await child.usage()).processes).toBe(4);
      await until(async () => (await wakeUpsInWindow(child)) === 0, 'its start is over');
      expect(await wakeUpsInWindow(child)).toBe(0);
    });

    test('is looked at if it has a cap', async (context) => {
      const child = start(context, hog('say stay'), { containment, resources: { processes: 9 } });
      await child.hear();
      const before = countSleeps(child);
      await until(() => countSleeps(child) > before + 10, 'it has been looked at again and again');
    });
  }),
);
