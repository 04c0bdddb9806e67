import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { reasonOf } from './failures.js';
import { folderOf, idleFor, removeFolder, sweepFolders } from './held.js';
import { holdStatus } from './holders.js';
import { mapInSlices } from './pacing.js';
import { hasEnded, statusIn } from './status.js';
import { CLEANUP_PATIENCE, drop, recordedProcesses, toTarget } from './stop.js';
import { Stopper } from './stopper.js';
import type { Store } from './store/index.js';
import type { LedgerRecord, PruneReport } from './types.js';

const ENDED_JOBS_STAY = 24 * 3600_000;

/** Adds what it does to the report. */
export async function prune(store: Store, dryRun: boolean, report: PruneReport): Promise<void> {
  // Records first, processes second: whatever is recorded after this read is not judged at all.
  const { records, problems } = await store.readAll({ allOwners: false });
  report.problems.push(...problems);
  const { dead, orphans } = await judge(store, records, report);

  const attempt = (action: (record: LedgerRecord) => Promise<boolean>) => (one: LedgerRecord) =>
    dryRun ||
    action(one).catch((error) => {
      report.failures.push({ name: one.name, reason: reasonOf(error) });
      return false;
    });
  // A descendant with a record of its own is judged by that record.
  const names = new Set(orphans.map(({ name }) => name));
  const isWanted = ({ owner, name }: LedgerRecord) => owner !== store.owner || !names.has(name);
  const stopper = new Stopper(() => recordedProcesses(store, isWanted));
  const stopped = await Promise.all(orphans.map(attempt((one) => evict(store, stopper, one))));
  report.stopped = report.stopped.concat(orphans.filter((_, index) => stopped[index]));
  const dropped = await mapInSlices(
    dead,
    attempt((one) => drop(store, one)),
  );
  report.dropped = report.dropped.concat(dead.filter((_, index) => dropped[index]));
}

/** Clears away what writers and stewards have left as they were killed. */
export async function tidy(stores: [Store, ...Store[]]): Promise<void> {
  const [first] = stores;
  first.tidy();
  if (!existsSync(folderOf(first.dir))) return;
  const all = await mapInSlices(stores, (store) => store.readAll({ allOwners: true }));
  // A record that cannot be read may name any folder.
  if (all.some(({ problems }) => problems.length > 0)) return;
  sweepFolders(
    first.dir,
    all.flatMap(({ records }) => records),
  );
}

/** Looks at every process before anything is done, so that a look that throws leaves all as it is. */
async function judge(store: Store, records: LedgerRecord[], { failures }: PruneReport) {
  const dead: LedgerRecord[] = [];
  const orphans: LedgerRecord[] = [];
  await mapInSlices(records, async (record) => {
    const { name, keeper, options } = record;
    const status = await statusIn(store, record);
    if (keeper && options && idleFor(store.dir, keeper.id) < ENDED_JOBS_STAY) return;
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
    const { survivors, unverified } = await stopper.stop([toTarget(store.dir, orphan)]);
    const isRemoved = hasEnded(await statusIn(store, orphan)) && (await slot.remove());
    if (isRemoved && orphan.keeper) removeFolder(store.dir, orphan.keeper.id);
    if (survivors.length === 0) return true;
    const pids = survivors.map(({ pid }) => pid).join(', ');
    throw new Error(`still running: PID ${pids}${unverified ? ` (${unverified})` : ''}`);
  });
}
