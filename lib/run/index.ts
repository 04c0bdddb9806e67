export * from './plain.js';
export * from './plan.js';
export * from './probe.js';
export * from './result.js';
export { run, runSync } from './run.js';
export type * from './types.js';
