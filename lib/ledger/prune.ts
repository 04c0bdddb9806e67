import { isDeepStrictEqual } from 'node:util';
import { reasonOf } from './failures.js';
import { holdStatus } from './holders.js';
import { mapInSlices } from './pacing.js';
import { hasEnded, statusOf } from './status.js';
import { CLEANUP_PATIENCE, recordedProcesses } from './stop.js';
import { Stopper } from './stopper.js';
import type { Store } from './store/index.js';
import type { LedgerRecord, PruneReport } from './types.js';

export async function prune(store: Store, dryRun: boolean): Promise<PruneReport> {
  const report: PruneReport = { dropped: [], stopped: [], failures: [], problems: [] };
  try {
    // Records first, processes second: whatever is recorded after this read is not judged at all.
    const { records, problems } = await store.readAll({ allOwners: false });
    report.problems = problems;
    const { dead, orphans } = await judge(records, report);
    if (dryRun) return { ...report, dropped: dead, stopped: orphans };

    const attempt = (action: (record: LedgerRecord) => Promise<boolean>) => (one: LedgerRecord) =>
      action(one).catch((error) => {
        report.failures.push({ name: one.name, reason: reasonOf(error) });
        return false;
      });
    // A descendant with a record of its own is judged by that record.
    const names = new Set(orphans.map(({ name }) => name));
    const isWanted = ({ owner, name }: LedgerRecord) => owner !== store.owner || !names.has(name);
    const stopper = new Stopper(() => recordedProcesses(store, isWanted));
    const stopped = await Promise.all(orphans.map(attempt((one) => evict(store, stopper, one))));
    report.stopped = orphans.filter((_, index) => stopped[index]);
    const dropped = await mapInSlices(
      dead,
      attempt(({ name, identity }) => store.discard(name, identity, CLEANUP_PATIENCE)),
    );
    report.dropped = dead.filter((_, index) => dropped[index]);
    store.tidy();
  } catch (error) {
    report.failures.push({ reason: reasonOf(error) });
  }
  return report;
}

/** Looks at every process before anything is done, so that a look that throws leaves all as it is. */
async function judge(records: LedgerRecord[], { failures }: PruneReport) {
  const dead: LedgerRecord[] = [];
  const orphans: LedgerRecord[] = [];
  await mapInSlices(records, (record) => {
    const { name } = record;
    const status = statusOf(record);
    const holder = status === 'same' ? holdStatus(record) : 'same';
    if (hasEnded(status)) dead.push(record);
    else if (hasEnded(holder)) orphans.push(record);
    else if (status === 'unknown') failures.push({ name, reason: 'its process cannot be seen' });
    else if (holder === 'unknown') failures.push({ name, reason: 'a holder cannot be seen' });
  });
  return { dead, orphans };
}

/** The lock keeps `ensure` from adopting the orphan while it is being stopped. */
function evict(store: Store, stopper: Stopper, orphan: LedgerRecord): Promise<boolean> {
  return store.change(orphan.name, CLEANUP_PATIENCE, async (slot) => {
    if (!isDeepStrictEqual(slot.read(), orphan)) return false;
    const { survivors, unverified } = await stopper.stop([orphan]);
    if (hasEnded(statusOf(orphan))) await slot.remove();
    if (survivors.length === 0) return true;
    const pids = survivors.map(({ pid }) => pid).join(', ');
    throw new Error(`still running: PID ${pids}${unverified ? ` (${unverified})` : ''}`);
  });
}
