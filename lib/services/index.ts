export { defineServices } from './services.js';
export type * from './types.js';
