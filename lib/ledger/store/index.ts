export { digest } from './digest.js';
export * from './directory.js';
export * from './fields.js';
export { KEEPER_ID } from './format.js';
export * from './store.js';
