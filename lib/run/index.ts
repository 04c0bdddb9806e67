export * from './probe.js';
export * from './run.js';
export type * from './types.js';
