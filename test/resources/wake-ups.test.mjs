import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { hog } from './hog.mjs';
import { start } from './support.mjs';

// Longer than any interval at which the library looks at a tree.
const WINDOW = 1100;

const statusOf = (thread) => readFileSync(`/proc/${thread}/status`, 'latin1');

/** A pool's spare thread may end after it was listed. */
function statusUnlessEnded(thread) {
  try {
    return [statusOf(thread)];
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return [];
    throw error;
  }
}

// Procguard's threads block every signal. V8's wake when they like.
const isOurs = (status) => /\nSigBlk:\tf{7}/.test(status);

/** How often our threads in this process, and the keeper if there is one, have slept. */
function countSleeps(child) {
  const threads = readdirSync('/proc/self/task').filter((thread) => thread !== `${process.pid}`);
  const ours = threads.flatMap(statusUnlessEnded).filter(isOurs);
  if (child.containment === 'tree')
    ours.push(statusOf(statusOf(child.pid).match(/PPid:\t(\d+)/)[1]));
  return ours.reduce((sum, status) => sum + Number(status.match(/\nvoluntary_\w+:\t(\d+)/)[1]), 0);
}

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
