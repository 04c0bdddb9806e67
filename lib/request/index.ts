export * from './argument-checks.js';
export * from './command.js';
export * from './guard-options.js';
export * from './nested-options.js';
export * from './stdio.js';
export * from './terminal-environment.js';
export * from './windows/command.js';
export * from './windows/wrap.js';
