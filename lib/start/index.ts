export * from './adopt.js';
export * from './capabilities.js';
export { diagnoseExit, isCommandLine } from './diagnose.js';
export { checkEnforceable } from './enforcement.js';
export { isLauncher } from './launchers.js';
export * from './plan.js';
export * from './start.js';
export { spawnError } from './start-errors.js';
export * from './wrap.js';
