export { ProcguardError, type ProcguardErrorCode } from './errors/index.js';
