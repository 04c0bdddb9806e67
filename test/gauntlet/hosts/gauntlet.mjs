// Starts every tree of a plan, and when told to go, does its part of an ending.
import { once } from 'node:events';
import { existsSync, writeSync } from 'node:fs';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { hasPulse } from '../pulse.mjs';

const plan = isMainThread ? JSON.parse(process.argv[2]) : workerData;
const report = (message) => writeSync(1, `${JSON.stringify(message)}\n`);
const block = (time) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, time);

async function startAll() {
  const { default: start } = await import(plan.spawner);
  const options = { ...plan.options, ...(plan.inside === 'timeout' && { timeout: 1 }) };
  const handles = await Promise.all(plan.trees.map(({ command }) => start(...command, options)));
  report({ started: handles.map(({ containment }) => containment) });
  // Holding the loop holds the timeouts, until the shapes are complete.
  if (plan.inside === 'timeout') while (!existsSync(plan.gate)) block(5);
  return handles;
}

async function stopOne(handle, index) {
  const stopReport = await handle.stop();
  return { stopReport, aliveAtReport: hasPulse(plan.trees[index].directory) };
}

async function awaitOne(handle, index) {
  const { reason } = await handle.result;
  return { reason, aliveAtReport: hasPulse(plan.trees[index].directory) };
}

const actions = {
  wait: async (handles) => ({ stops: await Promise.all(handles.map(awaitOne)) }),
  stop: async (handles) => ({ stops: await Promise.all(handles.map(stopOne)) }),
  terminate: (worker) => worker.terminate(),
  exit: () => process.exit(3),
  abort: () => process.abort(),
  throw() {
    setImmediate(() => {
      throw new Error('Thrown on purpose');
    });
  },
  block() {
    report({ done: {} });
    block(90_000);
  },
};

if (isMainThread) {
  const subject =
    plan.inside === 'terminate'
      ? new Worker(new URL(import.meta.url), { workerData: plan, trackUnmanagedFds: false })
      : await startAll();
  await once(process.stdin, 'data');
  report({ done: (await actions[plan.inside]?.(subject)) ?? {} });
} else {
  await startAll();
  parentPort.on('message', () => {});
}
