export { isText, type OutputEncoding } from './encodings.js';
export * from './one-line.js';
export * from './outputs.js';
export * from './plain-text.js';
export * from './store.js';
