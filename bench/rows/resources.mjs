import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { processInfo, run, spawn, startJob } from 'procguard';
import { hog, listenTo, MIB, script } from '../../test/resources/hog.mjs';

const BUILD = 'for i in 1 2 3 4; do while :; do $0 hold=150 burn=300; done & done; wait';

export default async () => [
  await overshoot(),
  await watchingCaps(),
  await watchingPeak('four busy steps of 150 MiB', script(BUILD)),
  await watchingPeak('an idle tree of 100', hog('fork=99 stay')),
];

// The peak of a single process comes from the kernel's figure, taken at its death.
async function overshoot() {
  const excesses = [];
  // The caps differ, so that the looks fall differently.
  for (let cap = 200; cap < 300; cap += 11) {
    const { usage } = await run(...hog('grow=1000'), { resources: { memoryBytes: cap * MIB } });
    excesses.push(usage.peakMemoryBytes / MIB - cap);
  }
  const name = 'Memory past the cap at 500 MiB a second, worst of 10';
  return { name, ours: Math.max(...excesses), peer: 50, peerName: 'allowed', aim: 1, unit: 'MiB' };
}

async function watchingCaps() {
  const resources = { memoryBytes: 1024 * MIB, processes: 200, cpuMs: 60_000 };
  const tree = spawn(...hog('fork=99 say stay'), { resources });
  await listenTo(tree)(100);
  return { ...(await costOfWatching(tree, 'a capped, idle tree of 100')), aim: 0.01 };
}

async function watchingPeak(what, command) {
  return { ...(await costOfWatching(startJob(...command), `the peak of ${what}`)), aim: 0.005 };
}

async function costOfWatching(tree, what) {
  const seconds = 5;
  try {
    const keeper = (await processInfo(tree.pid)).ppid;
    const spentMs = () => readFileSync(`/proc/${keeper}/schedstat`, 'latin1').split(' ')[0] / 1e6;
    await delay(1000);
    const before = spentMs();
    await delay(seconds * 1000);
    const ours = (spentMs() - before) / seconds;
    return { name: `CPU time a second to watch ${what}`, ours, peer: 1000, peerName: 'a core' };
  } finally {
    await tree.stop();
  }
}
