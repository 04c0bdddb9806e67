// Does its share of a wave, and is terminated with a few more trees alive.
import { parentPort, workerData } from 'node:worker_threads';
import { Jobs } from './jobs.mjs';

const { inWorker, abandoned, lanes, ...plan } = workerData;
const jobs = new Jobs(plan);
await jobs.churn(inWorker, lanes);
await jobs.hold(abandoned);
parentPort.on('message', () => {});
parentPort.postMessage({ ...jobs.tally, inWorkers: jobs.tally.spawns });
