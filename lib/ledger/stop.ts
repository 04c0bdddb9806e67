import { errorCode } from '../errors/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { mergeReports, type StopReport } from '../signal/index.js';
import { removeFolder, stewardOf } from './held.js';
import { mapInSlices } from './pacing.js';
import { hasEnded, statusIn } from './status.js';
import { leftRunning, Stopper, type Target } from './stopper.js';
import type { Store } from './store/index.js';
import type { LedgerRecord, LedgerStopOptions } from './types.js';

/** Whoever keeps a lock for longer than this is replacing the record anyway. */
export const CLEANUP_PATIENCE = 2000;

export async function stopRecords(
  store: Store,
  records: LedgerRecord[],
  options: LedgerStopOptions,
): Promise<StopReport> {
  const running: LedgerRecord[] = [];
  const reports: StopReport[] = [];
  await mapInSlices(records, async (record) => {
    const status = await statusIn(store, record);
    if (status === 'same' || (record.keeper && status === 'gone')) running.push(record);
    if (status === 'unknown') reports.push(leftRunning(record, 'its process cannot be seen'));
  });
  const ofOtherOwners = () => recordedProcesses(store, ({ owner }) => owner !== store.owner);
  reports.push(
    await new Stopper(ofOtherOwners, options).stop(running.map((one) => toTarget(store.dir, one))),
  );
  const failures: unknown[] = [];
  await mapInSlices(records, async (record) => {
    if (!hasEnded(await statusIn(store, record))) return;
    await drop(store, record).catch((error) => {
      if (errorCode(error) !== 'ERR_PROCGUARD_BUSY') failures.push(error);
    });
  });
  if (failures.length > 0) throw failures[0];
  return mergeReports(reports);
}

export function toTarget(dir: string, record: LedgerRecord): Target {
  return { name: record.name, identity: record.identity, steward: stewardOf(dir, record) };
}

/** Removes the record of a process that has ended, and its steward's files. */
export async function drop(store: Store, record: LedgerRecord): Promise<boolean> {
  const isDropped = await store.discard(record.name, record.identity, CLEANUP_PATIENCE);
  if (isDropped && record.keeper) removeFolder(store.dir, record.keeper.id);
  return isDropped;
}

/** Waits for the rest of a tree that is ending, which may still hold its port. */
export async function stopRest(store: Store, record: LedgerRecord): Promise<void> {
  await new Stopper(async () => []).stop([toTarget(store.dir, record)]);
}

export async function clearAway(store: Store, record: LedgerRecord): Promise<void> {
  if (!record.keeper) return;
  await stopRest(store, record);
  removeFolder(store.dir, record.keeper.id);
}

/** The processes of those records, of any owner, that `wanted` accepts and that may be running. */
export async function recordedProcesses(
  store: Store,
  wanted: (record: LedgerRecord) => boolean,
): Promise<ProcessIdentity[]> {
  const { records } = await store.readAll({ allOwners: true });
  const found = await mapInSlices(records, async (record) =>
    wanted(record) && !hasEnded(await statusIn(store, record))
      ? [record.identity, record.keeper?.identity ?? []].flat()
      : [],
  );
  return found.flat();
}
