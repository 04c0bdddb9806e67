export * from './blocking.js';
export * from './exec.js';
export * from './exec-sync.js';
export * from './fork.js';
export { type GuardedChild, guardOf } from './guarded-child.js';
export * from './spawn.js';
export * from './spawn-sync.js';
