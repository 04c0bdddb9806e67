import { run, spawn, startJob } from 'procguard';
import { expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { hog, MIB, script } from './hog.mjs';
import { countHolderSleeps } from './sleeps.mjs';
import { expectBetween, fileOnDisk } from './support.mjs';

// Enough to notice that the tree has run, to list it, and to see it level off.
const LOOKS = 5;

function startWatched(context, command, options) {
  const job = startJob(...command, options);
  context.onTestFinished(() => job.stop({ gracePeriod: 0 }));
  return {
    job,
    hear: (count) => until(() => job.read().text.split('\n').length > count),
    async peakAfterLooks() {
      const before = countHolderSleeps(job);
      await until(() => countHolderSleeps(job) >= before + LOOKS, 'it has been looked at');
      // Any other end, and usage(), would measure the tree.
      job.endInput();
      const { ok, usage } = await job.result;
      expect(ok).toBe(true);
      return usage.peakMemoryBytes / MIB;
    },
  };
}

onLinux('the peak, with no cap', () => {
  test('is that of parallel steps together', async (context) => {
    const steps = script('for i in 1 2 3 4; do $0 hold=16 say await-end <&0 & done; wait');
    const { hear, peakAfterLooks } = startWatched(context, steps);
    await hear(4);
    expectBetween(await peakAfterLooks(), 63, 72);
  });

  test('has the pages that workers have copied', async (context) => {
    const workers = hog('hold=8 fork=3 write say await-end reap reap reap');
    const { hear, peakAfterLooks } = startWatched(context, workers);
    await hear(4);
    expectBetween(await peakAfterLooks(), 29, 38);
  });

  test('is that of forked workers together, with no keeper', async (context) => {
    const workers = hog('hold=8 fork=3 say ask hold=16 say await-end reap reap reap');
    const { job, hear, peakAfterLooks } = startWatched(context, workers, { containment: 'group' });
    await hear(4);
    // How soon a group is listed again depends on how many processes the machine has.
    await job.usage();
    await job.write('....');
    await hear(8);
    expectBetween(await peakAfterLooks(), 70, 80);
  });

  test('is that of a step which was too brief to be seen', async () => {
    const { usage } = await run(...script('$0 hold=4; $0 hold=24; $0 hold=8'));
    expectBetween(usage.peakMemoryBytes / MIB, 21, 30);
  });

  test('leaves out the files that a process has mapped, watched or not', async (context) => {
    const env = { MAPPED: fileOnDisk(context, 64) };
    const unwatched = spawn(...hog('map'), { env });
    await unwatched.ended;
    for (const usage of [await unwatched.usage(), (await run(...hog('map'), { env })).usage]) {
      expect(usage.peakMemoryBytes).toBeLessThan(16 * MIB);
    }
  });
});
