export { reasonOf } from './failures.js';
export { isAmong } from './holders.js';
export { checkStartOptions, launchDaemon } from './launch.js';
export { openLedger } from './ledger.js';
export { type PidFile, readPidFile } from './pid-file.js';
export { acrossExec, hasEnded, statusOf } from './status.js';
export { Stopper } from './stopper.js';
export { copyStrings } from './store/index.js';
export type * from './types.js';
