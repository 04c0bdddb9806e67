import { Detail, readRowsSync } from '../binding/index.js';
import { systemError } from '../errors/index.js';
import { undelivered, unsupportedSignal } from './deliver.js';
import { Members, refuseOwnLineage } from './members.js';
import { signalNumber } from './signal-names.js';

/**
 * Signals the process that has this pid now, and its descendants, once each and parents first. One
 * that cannot be signalled is an error, thrown after all the others have been.
 */
export function signalTreeOf(pid: number, signal: number): void {
  refuseOwnLineage(pid);
  const [root] = readRowsSync(Detail.marker, pid);
  if (!root) return;
  const members = new Members(root, true);
  if (signal === signalNumber('SIGKILL')) {
    members.signalAll(signal);
  } else {
    // A tree that survives the signal would notice having been suspended.
    members.discover();
    members.signal(signal);
  }
  for (const { failure } of members.live.values()) {
    if (!failure || undelivered(failure) === 'gone') continue;
    if (undelivered(failure) !== 'unsupported') throw systemError(failure.errno, 'kill');
    throw unsupportedSignal({ signal, group: false }, failure);
  }
  if (members.doubt) throw members.doubt;
}
