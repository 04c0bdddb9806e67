import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { processInfo, startJob } from 'procguard';

export default async () => [await floodMemory(), ...(await pollingCosts())];

async function floodMemory() {
  const job = startJob('yes');
  const peer = await peakMemoryOver(10);
  const ours = await peakMemoryOver(50);
  await job.stop();
  if (job.read().missedBytes === 0) throw new Error('The output never filled the ring');
  const name = 'Peak memory of the host, in the rest of a minute of `yes` as a job';
  return { name, ours, peer, peerName: 'its first 10 s', unit: 'MiB', aim: 1.1 };
}

async function pollingCosts() {
  const seconds = 15;
  // With no address in the output, a wait for one would not look at the tree.
  const script = 'for i in $(seq 2000); do sleep 600 & done; echo http://localhost:1; wait';
  const job = startJob('sh', ['-c', script]);
  try {
    await job.waitFor({ output: 'localhost' });
    await delay(1000);
    const keeper = (await processInfo(job.pid)).ppid;
    const rows = [];
    for (const condition of ['port', 'url', 'prompt']) {
      const before = cpuMsWith(keeper);
      const { met } = await job.waitFor({ [condition]: true, timeout: seconds * 1000 });
      if (met !== 'timeout') throw new Error(`The wait ended early, by ${met}`);
      const name = `CPU time a second of a \`${condition}\` wait on an idle tree of 2,000`;
      const ours = (cpuMsWith(keeper) - before) / seconds;
      rows.push({ name, ours, peer: 1000, peerName: 'a core', aim: 0.05 });
    }
    return rows;
  } finally {
    await job.stop();
  }
}

/** Of the keeper and of all the host's threads. */
function cpuMsWith(keeper) {
  const { user, system } = process.cpuUsage();
  const [keeperNs] = readFileSync(`/proc/${keeper}/schedstat`, 'latin1').split(' ');
  return (user + system) / 1e3 + keeperNs / 1e6;
}

async function peakMemoryOver(seconds) {
  let most = 0;
  for (const end = performance.now() + seconds * 1000; performance.now() < end; await delay(20)) {
    most = Math.max(most, process.memoryUsage.rss() / 2 ** 20);
  }
  return most;
}
