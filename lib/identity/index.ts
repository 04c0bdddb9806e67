export * from './compare.js';
export * from './identify.js';
export * from './installed-path.js';
export * from './process-identity.js';
