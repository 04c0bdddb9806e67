import { type IdentityStatus, type ProcessIdentity, sameProcess } from '../identity/index.js';
import { acrossExec, hasEnded, statusOf } from './status.js';
import type { LedgerRecord } from './types.js';

/** These may never be seen to end, and any one of them keeps a process from being pruned. */
const MAX_UNKNOWN_HOLDERS = 100;

type Look = (holder: ProcessIdentity) => IdentityStatus;

const look: Look = (identity) => statusOf({ identity });

/** `'same'` while any holder runs, or if there never was one. `'gone'` once all have ended. */
export function holdStatus({ holders }: LedgerRecord, statusOfHolder = look): IdentityStatus {
  const statuses = holders?.map(statusOfHolder) ?? ['same'];
  return statuses.includes('same') ? 'same' : statuses.every(hasEnded) ? 'gone' : 'unknown';
}

export function isOrphan(record: LedgerRecord): boolean {
  return holdStatus(record) === 'gone';
}

/** Both lists, less those that have ended. If all have, the last stays, to mark an orphan. */
export function joinHolders(
  present: readonly ProcessIdentity[],
  joining: readonly ProcessIdentity[],
  statusOfHolder = look,
): ProcessIdentity[] {
  const all = [...present];
  for (const holder of joining) if (!isAmong(all, holder)) all.push(holder);
  const statuses = all.map(statusOfHolder);
  const having = (status: IdentityStatus) => all.filter((_, index) => statuses[index] === status);
  const remaining = [...having('same'), ...having('unknown').slice(-MAX_UNKNOWN_HOLDERS)];
  return remaining.length > 0 ? remaining : all.slice(-1);
}

export function isAmong(holders: readonly ProcessIdentity[], wanted: ProcessIdentity): boolean {
  // An identity whose scope is unknown matches nothing, not even itself.
  const spelling = JSON.stringify(wanted);
  return holders.some(
    (holder) => sameProcess(acrossExec(holder), wanted) || JSON.stringify(holder) === spelling,
  );
}
