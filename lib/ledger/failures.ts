import { errorCode, ProcguardError } from '../errors/index.js';

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns the failure of a file operation into our error. `doing` completes "Cannot …". */
export function ledgerError(doing: string, cause: unknown): ProcguardError {
  if (cause instanceof ProcguardError) return cause;
  const message = `Cannot ${doing}: ${reasonOf(cause)}`;
  return new ProcguardError('ERR_PROCGUARD_LEDGER', message, { cause });
}

export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}
