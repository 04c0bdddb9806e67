import { nodeGlobal, unmocked } from './originals.js';

// Taken at load, so that a test's fake timers do not hold back our deadlines or events.
export const {
  clearInterval,
  clearTimeout,
  setImmediate,
  setInterval,
  setTimeout,
}: typeof import('node:timers') = unmocked('node:timers') ?? require('node:timers');

/** Milliseconds since 1970. */
export const wallClock = nodeGlobal.Date.now;

const { uptime } = nodeGlobal.process;

/** Looked up at each call, as Node's streams do, so that our events keep their order among theirs. */
export const nextTick: typeof process.nextTick = (...call) => nodeGlobal.process.nextTick(...call);

/** Monotonic milliseconds. The global `performance` can be faked, and loads a module of its own. */
export function now(): number {
  return uptime() * 1000;
}

/** Calls back once a whole poll phase has passed, in which ready streams and signals are served. */
export function afterPoll(callback: () => void): void {
  setImmediate(() => setImmediate(callback));
}
