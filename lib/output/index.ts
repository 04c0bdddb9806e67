export * from './allowance.js';
export { asString, isText, type OutputEncoding } from './encodings.js';
export * from './outputs.js';
export * from './plain-text.js';
export * from './quotes.js';
export * from './sequences.js';
export * from './store.js';
