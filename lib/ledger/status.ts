import { checkIdentity, type IdentityStatus } from '../identity/index.js';
import type { LedgerRecord } from './types.js';

export function hasEnded(status: IdentityStatus): boolean {
  return status === 'gone' || status === 'different';
}

/** A holder that has executed another program is still there. */
export function holderStatus({ holder }: LedgerRecord): IdentityStatus {
  return holder ? checkIdentity({ ...holder, followExec: true }) : 'same';
}
