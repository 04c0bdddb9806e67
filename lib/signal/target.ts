import { type ProcessRow, readRowsSync } from '../binding/index.js';
import { ProcguardError } from '../errors/index.js';
import {
  compareScope,
  compareWithRow,
  detailFor,
  type ProcessIdentity,
  sameMarker,
  unlessUnreadable,
} from '../identity/index.js';
import { selfAndAncestors } from '../snapshot/index.js';
import { emptyReport, type StopReport } from './stop-report.js';

/** The process, if it is the recorded one, or else the report that says why nothing was done. */
export function verifyTarget(identity: ProcessIdentity): ProcessRow | StopReport {
  const { pid } = identity;
  const nothing = emptyReport();
  const scope = compareScope(identity);
  if (scope === 'different') {
    return { ...nothing, unverified: `Process ${pid} is of another boot or machine` };
  }
  const row =
    scope === 'same' ? unlessUnreadable(() => readRowsSync(detailFor(identity), pid)[0]) : scope;
  if (!row) return nothing;
  const status = row === 'unknown' ? row : compareWithRow(identity, row);
  if (row === 'unknown' || status === 'unknown') {
    const survivors = [{ pid, name: row === 'unknown' ? '' : row.name }];
    const unverified = `Cannot tell whether process ${pid} is the recorded one`;
    return { ...nothing, survivors, unverified };
  }
  if (status === 'same') {
    refuseSelfAndAncestors(pid);
    return row;
  }
  if (status === 'gone' || !sameMarker(identity.startMarker, row.startMarker)) return nothing;
  return { ...nothing, unverified: `Process ${pid} now runs another program` };
}

export function refuseSelfAndAncestors(pid: number): void {
  if (pid > 1 && !selfAndAncestors().has(pid)) return;
  const role =
    pid === process.pid ? 'the caller' : pid === 1 ? 'init' : 'an ancestor of the caller';
  throw new ProcguardError(
    'ERR_PROCGUARD_PROTECTED',
    `Will not stop process ${pid}: it is ${role}`,
  );
}
