export type * from './addon.js';
export * from './load.js';
export * from './loop-hold.js';
export type * from './processes.js';
export type * from './trees.js';
export * from './values.js';
