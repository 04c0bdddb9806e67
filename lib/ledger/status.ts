import { Detail, readRowsSync } from '../binding/index.js';
import {
  bootOf,
  checkIdentity,
  currentScope,
  type IdentityStatus,
  type ProcessIdentity,
  sameMarker,
  unlessUnreadable,
} from '../identity/index.js';
import { isOfAnotherMachine } from './machine.js';
import type { LedgerRecord } from './types.js';

/** Linux's PROC_PID_INIT_INO. Every other pid namespace is nested in this one. */
const FIRST_NAMESPACE = 0xeffffffc;

export function hasEnded(status: IdentityStatus): boolean {
  return status === 'gone' || status === 'different';
}

/** What is written down is a process, whatever program it goes on to execute. */
export function acrossExec(identity: ProcessIdentity): ProcessIdentity {
  return { ...identity, followExec: true };
}

/** What became of a stored process. One that may be running out of our sight is `'unknown'`. */
export function statusOf(stored: Pick<LedgerRecord, 'identity' | 'machine'>): IdentityStatus {
  const status = checkIdentity(acrossExec(stored.identity));
  if (status === 'different' && isOfAnotherMachine(stored)) return 'unknown';
  if (status === 'unknown' && hasLeftNestedNamespace(stored.identity)) return 'gone';
  return status;
}

/** The first namespace sees a container's processes under other pids, but with the same starts. */
function hasLeftNestedNamespace({ scope, startMarker }: ProcessIdentity): boolean {
  const isAbsent = unlessUnreadable(() => {
    const own = currentScope().scope;
    if (scope === own || own !== `${bootOf(scope)}/${FIRST_NAMESPACE}`) return false;
    const table = readRowsSync(Detail.marker).filter(({ state }) => state !== 'zombie');
    // Where hidepid hides anybody, it hides init.
    const isWhole = table.some((row) => row.pid === 1 && row.startMarker !== '0');
    return isWhole && !table.some((row) => sameMarker(row.startMarker, startMarker));
  });
  return isAbsent === true && startMarker !== '0';
}
