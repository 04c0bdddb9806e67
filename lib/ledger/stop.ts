import type { ProcessIdentity } from '../identity/index.js';
import { mergeReports, type StopReport } from '../signal/index.js';
import { errorCode } from './failures.js';
import { mapInSlices } from './pacing.js';
import { hasEnded, statusOf } from './status.js';
import { leftRunning, Stopper } from './stopper.js';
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
  await mapInSlices(records, (record) => {
    const status = statusOf(record);
    if (status === 'same') running.push(record);
    if (status === 'unknown') reports.push(leftRunning(record, 'its process cannot be seen'));
  });
  const ofOtherOwners = () => recordedProcesses(store, ({ owner }) => owner !== store.owner);
  reports.push(await new Stopper(ofOtherOwners, options).stop(running));
  const failures: unknown[] = [];
  await mapInSlices(records, async (record) => {
    if (!hasEnded(statusOf(record))) return;
    await store.discard(record.name, record.identity, CLEANUP_PATIENCE).catch((error) => {
      if (errorCode(error) !== 'ERR_PROCGUARD_BUSY') failures.push(error);
    });
  });
  if (failures.length > 0) throw failures[0];
  return mergeReports(reports);
}

/** The processes of those records, of any owner, that `wanted` accepts and that may be running. */
export async function recordedProcesses(
  store: Store,
  wanted: (record: LedgerRecord) => boolean,
): Promise<ProcessIdentity[]> {
  const { records } = await store.readAll({ allOwners: true });
  const found = await mapInSlices(records, (record) =>
    wanted(record) && !hasEnded(statusOf(record)) ? [record.identity] : [],
  );
  return found.flat();
}
