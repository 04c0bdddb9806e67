// The long-lived host of the soak. It runs below init.c, and prints a line of JSON.
import { once } from 'node:events';
import { readdirSync, readFileSync, writeSync } from 'node:fs';
import { setImmediate as turn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { reaper } from 'procguard';
import { shapeProgram } from '../gauntlet/program.mjs';
import { hasPulse } from '../gauntlet/pulse.mjs';
import { createSpecimens } from '../gauntlet/specimen.mjs';
import { until } from '../helpers/processes.mjs';
import { countShelved } from '../helpers/shelf.mjs';
import { Jobs } from './jobs.mjs';
import { limitPids } from './pids.mjs';
import { largestCrowd, waves } from './plan.mjs';
import { sabotage } from './sabotage.mjs';

const [LANES, WORKER_LANES] = [32, 8];
// Twice what a tree takes on average, and enough for the bystanders and this process's threads.
const [PIDS_PER_TREE, SPARE_PIDS] = [10, 200];

if (process.ppid !== 1) throw new Error('This runs only in the namespace that main.mjs makes');
const { count, seed, patience, rewindPids, ...settings } = JSON.parse(process.argv[2]);
const plan = { seed, patience, program: shapeProgram() };
const slots = createSpecimens(Array(largestCrowd(count) + 4 * LANES).fill('lone')).map(
  ({ directory }) => directory,
);
const jobs = new Jobs({ ...plan, slots });
const makeRoom = (trees) => limitPids(SPARE_PIDS + trees * PIDS_PER_TREE, rewindPids);
const reported = new Set();
const samples = [];

for (const wave of waves(count)) {
  makeRoom(Math.max(wave.crowd.length, LANES + WORKER_LANES));
  await crowd(wave.crowd);
  makeRoom(LANES + WORKER_LANES);
  await Promise.all([jobs.churn(wave.churn, LANES), inWorker(wave)]);
  if (settings.sabotage) await sabotage(jobs, samples.length);
  await comeToRest();
  samples.push(await sample());
  writeSync(2, `${jobs.tally.spawns} after ${Math.round(process.uptime())} s\n`);
}
writeSync(1, `${JSON.stringify({ tally: jobs.tally, samples })}\n`);
process.exit();

async function crowd(numbers) {
  const held = await jobs.hold(numbers);
  const alive = held.filter(({ slot }) => hasPulse(slot)).length;
  jobs.tally.crowd = Math.max(jobs.tally.crowd, alive);
  await Promise.all(held.map(({ end }) => end()));
}

async function inWorker({ inWorker, abandoned }) {
  const lent = slots.splice(0, 2 * WORKER_LANES);
  const workerData = { ...plan, inWorker, abandoned, slots: lent, lanes: WORKER_LANES };
  const worker = new Worker(new URL('worker.mjs', import.meta.url), { workerData });
  const [tally] = await once(worker, 'message');
  for (const [name, value] of Object.entries(tally)) jobs.tally[name] += value;
  await jobs.settled(worker.terminate(), 'the end of a Worker');
  await until(() => !lent.some(hasPulse), 'its trees have ended', patience).catch(() => {});
  slots.push(...lent.filter((slot) => !hasPulse(slot)));
}

/** Between waves the namespace holds nothing but this process and the bystanders. */
async function comeToRest() {
  await until(() => strays().length === 0, 'all have gone', patience).catch(() => {});
  for (const { key, stat, state } of strays()) {
    reported.add(key);
    jobs.complain(state === 'Z' ? 'zombies' : 'survivors', stat.slice(0, 60));
  }
  for (const { identity } of reaper.list())
    jobs.complain('unsettled', `the guard of ${identity?.pid}`);
}

function strays() {
  return readdirSync('/proc')
    .filter((name) => Number(name) > 1 && Number(name) !== process.pid)
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
        const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        return [{ stat, state: fields[0], key: `${pid} ${fields[19]}` }];
      } catch {
        return [];
      }
    })
    .filter(({ stat, key }) => !stat.includes(' (bystander) ') && !reported.has(key));
}

async function sample() {
  // Finalizers run between collections.
  for (let round = 0; round < 3; round++) await turn(globalThis.gc());
  const { heapUsed, external, rss } = process.memoryUsage();
  const descriptors = readdirSync('/proc/self/fd').length + countShelved('self');
  const threads = readdirSync('/proc/self/task').length;
  return { descriptors, threads, heap: heapUsed + external, resident: rss };
}
