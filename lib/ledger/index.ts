export { reasonOf } from './failures.js';
export { copyStrings } from './fields.js';
export { checkStartOptions, launchDaemon } from './launch.js';
export { openLedger } from './ledger.js';
export { type PidFile, readPidFile } from './pid-file.js';
export { printable, quoted } from './printable.js';
export { hasEnded } from './status.js';
export type * from './types.js';
