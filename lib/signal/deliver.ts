import {
  addon,
  Detail,
  failureCode,
  type NativeFailure,
  type ProcessRow,
  readRowsSync,
  type SignalOrder,
  unpackRows,
} from '../binding/index.js';
import { ProcguardError, systemError } from '../errors/index.js';
import {
  checkProcessIdentity,
  compareScope,
  compareWithRow,
  detailFor,
  type ProcessIdentity,
  unlessUnreadable,
} from '../identity/index.js';
import { signalName, signalNumber } from './signal-names.js';

/** What came of a signal. With anything but `'sent'`, nobody was signalled. */
export type Delivery = 'sent' | 'gone' | 'different' | 'unknown' | 'denied' | 'protected';

/** Signals the recorded process, and never another that has its pid. The caller is protected. */
export function signalProcess(
  identity: ProcessIdentity,
  signal: NodeJS.Signals | number,
): Delivery {
  checkProcessIdentity('identity', identity);
  return deliver(identity, { signal: signalNumber(signal), group: false });
}

/**
 * Signals the group that the recorded process leads. Group 1, the caller's own, and the group of a
 * process that does not lead it are protected.
 */
export function signalGroup(leader: ProcessIdentity, signal: NodeJS.Signals | number): Delivery {
  checkProcessIdentity('leader', leader);
  return deliver(leader, { signal: signalNumber(signal), group: true });
}

/** Names a failure to send. */
export function undelivered(failure: NativeFailure): 'gone' | 'denied' | 'unsupported' | 'unknown' {
  const code = failureCode(failure);
  if (code === 'ESRCH') return 'gone';
  if (code === 'ENOSYS') return 'unsupported';
  return code === 'EPERM' || code === 'EACCES' ? 'denied' : 'unknown';
}

export function unsupportedSignal(order: SignalOrder, failure: NativeFailure): ProcguardError {
  const message = `This platform cannot send ${signalName(order.signal)} to a process${order.group ? ' group' : ''}`;
  const cause = systemError(failure.errno, failure.syscall);
  return new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message, { cause });
}

function deliver(identity: ProcessIdentity, order: SignalOrder): Delivery {
  const scope = compareScope(identity);
  if (scope !== 'same') return scope;
  let verdict: Delivery | undefined;
  const failure = addon().usePinned(identity.pid, detailFor(identity), (rows) => {
    verdict = judge(identity, unpackRows(rows)[0] as ProcessRow, order);
    return verdict === 'sent' ? order : undefined;
  });
  if (!failure) return verdict ?? 'unknown';
  const outcome = undelivered(failure);
  // With no verdict, it was the reading that failed.
  if (verdict === undefined) return outcome === 'gone' ? 'gone' : 'unknown';
  if (outcome === 'unsupported') throw unsupportedSignal(order, failure);
  return outcome;
}

function judge(identity: ProcessIdentity, row: ProcessRow, { group }: SignalOrder): Delivery {
  const status = compareWithRow(identity, row);
  if (status !== 'same') return status;
  if (row.pid === process.pid) return 'protected';
  if (!group || row.pgid === undefined) return 'sent';
  if (row.pgid !== row.pid || row.pgid <= 1) return 'protected';
  return unlessUnreadable(() =>
    readRowsSync(Detail.basic, process.pid)[0]?.pgid === row.pgid ? 'protected' : 'sent',
  );
}
