// Runs a function that a test wrote, in a process or a Worker. See ../scenario.mjs.
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { runInThisContext } from 'node:vm';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import * as procguard from 'procguard';
import { hasPulse } from '../pulse.mjs';

const { source, input } = isMainThread ? JSON.parse(process.argv[2]) : workerData;
const block = (time) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, time);
const LIFETIME = 90_000;

const tools = {
  procguard,
  hasPulse,
  once,
  parentPort,
  require: createRequire(import.meta.url),
  report: (message) => writeSync(1, `${JSON.stringify(message)}\n`),
  /** Resolves when the test calls `go`. */
  async go() {
    await once(process.stdin.resume(), 'data');
    process.stdin.pause();
  },
  /** Keeps the event loop alive. */
  stay: () => void setTimeout(() => process.exit(98), LIFETIME),
  /** Holds the event loop until `check` passes. */
  blockUntil(check = () => false) {
    const deadline = performance.now() + LIFETIME;
    while (!check() && performance.now() < deadline) block(5);
  },
  inWorker(scenario, workerInput = input) {
    const plan = { source: String(scenario), input: workerInput };
    return new Worker(new URL(import.meta.url), { workerData: plan });
  },
};

runInThisContext(`(${source})`)({ ...tools, ...input });
