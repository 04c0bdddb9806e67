// A bundle of its own, which only a caller who asks for plain text loads.
export * from './news.js';
export * from './renderer.js';
