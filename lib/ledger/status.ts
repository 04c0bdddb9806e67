import { Detail, readRowsSync } from '../binding/index.js';
import { toExitStatus } from '../guard/index.js';
import {
  bootOf,
  checkIdentity,
  currentScope,
  type IdentityStatus,
  type ProcessIdentity,
  sameMarker,
  unlessUnreadable,
} from '../identity/index.js';
import { wallClock } from '../runtime/index.js';
import {
  type Entry,
  isHeld,
  keeperLives,
  readJournal,
  tellsEnd,
  withRing,
} from '../steward/index.js';
import { folderOf } from './held.js';
import { isOfAnotherMachine } from './machine.js';
import { delay } from './pacing.js';
import type { Store } from './store/index.js';
import type { JobState, LedgerRecord } from './types.js';

/** Linux's PROC_PID_INIT_INO. Every other pid namespace is nested in this one. */
const FIRST_NAMESPACE = 0xeffffffc;

const LONGEST_PAUSE = 1024;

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

/** What became of a record's process, or of its tree if a steward holds that. */
export async function statusIn({ dir }: Store, record: LedgerRecord): Promise<IdentityStatus> {
  if (!record.keeper) return statusOf(record);
  const folder = folderOf(dir, record.keeper.id);
  for (let pause = 1; ; pause *= 2) {
    // In this order, each is at least as new as the one before.
    const [held, leader, { entries }] = [isHeld(folder), statusOf(record), readJournal(folder)];
    if (tellsEnd(entries)) return leader === 'same' ? leader : 'gone';
    if (!held) {
      const steward = statusOf({ ...record, identity: record.keeper.identity });
      const isOutOfSight = steward === 'unknown' && (held === undefined || isElsewhere(record));
      if (isOutOfSight) return steward;
      const isBeingStopped = keeperLives({ folder, identity: record.keeper.identity });
      return steward === 'same' || (isBeingStopped && record.options) ? 'same' : 'gone';
    }
    // A daemon whose leader fails is being stopped. One whose leader succeeds has forked.
    const exit = exitIn(entries);
    if (record.options || !(exit || hasEnded(leader)) || pause > LONGEST_PAUSE) return 'same';
    if (exit) return exit.code === 0 ? 'same' : 'gone';
    await delay(pause);
  }
}

export function stateOfJob(dir: string, id: string, status: IdentityStatus): JobState {
  const folder = folderOf(dir, id);
  if (hasEnded(status)) {
    const { entries } = readJournal(folder);
    const { code, signal } = toExitStatus(exitIn(entries) ?? {});
    const stopped = !tellsEnd(entries) || entries.some(tellsOfStop);
    return { state: 'ended', exitCode: code, signal, ...(stopped && { stopped }) };
  }
  const leaseEnd = withRing(folder, 'output', (_, header) => header.leaseEnd);
  if (leaseEnd === undefined) return { state: 'running' };
  return { state: 'running', leaseLeft: Math.max(0, leaseEnd - wallClock()) };
}

function tellsOfStop({ abortedBy, timedOut, exit, end }: Entry): boolean {
  return Boolean(abortedBy || timedOut || exit?.stopped || end?.exceeded);
}

function exitIn(entries: Entry[]): Entry['exit'] {
  return entries.find(({ exit }) => exit)?.exit;
}

// A lock does not always reach across a network.
function isElsewhere(record: LedgerRecord): boolean {
  return checkIdentity(record.identity) === 'different' && isOfAnotherMachine(record);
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
