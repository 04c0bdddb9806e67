import { resolve } from 'node:path';
import { identify, type ProcessIdentity } from '../identity/index.js';
import { isAmong, isOrphan, joinHolders } from './holders.js';
import { launchDaemon, planDaemon } from './launch.js';
import { READY_TIMEOUT } from './readiness.js';
import { stamp, unseenError } from './record.js';
import { statusIn } from './status.js';
import { clearAway } from './stop.js';
import {
  copyIdentity,
  copyRecordOptions,
  holderFields,
  LOCK_PATIENCE,
  type Store,
} from './store/index.js';
import type { EnsureResult, Launch, LedgerRecord } from './types.js';

export async function ensure(store: Store, name: string, launch: Launch): Promise<EnsureResult> {
  const plan = planDaemon(launch);
  const { tags, holders } = copyRecordOptions('launch', launch);
  const seen = await ifAlive(store, store.find(name).records[0]);
  if (seen && attachedTo(seen, holders) === seen) return { action: 'attached', record: seen };

  const patience = LOCK_PATIENCE + (launch.readyTimeout ?? READY_TIMEOUT);
  return store.change(name, patience, async (slot) => {
    const earlier = slot.read();
    const running = await ifAlive(store, earlier);
    if (running) {
      const record = attachedTo(running, holders);
      if (record !== running) await slot.write(record);
      return { action: 'attached', record };
    }

    if (earlier) await clearAway(store, earlier);
    const log = launch.log === undefined ? store.prepareLog(name) : resolve(launch.log);
    return launchDaemon(store.dir, plan, { ...launch, log }, async (identity, keeper) => {
      const record: LedgerRecord = {
        name,
        owner: store.owner,
        identity: copyIdentity('identity', identity),
        command: [launch.file, ...(launch.args ?? [])],
        tags,
        ...holderFields(joinHolders([], holders)),
        ...stamp(),
        cwd: plan.command.cwd as string,
        log,
        keeper,
      };
      await slot.write(record);
      return { action: 'started', record };
    });
  });
}

async function ifAlive(store: Store, record: LedgerRecord | undefined) {
  if (!record) return undefined;
  const status = await statusIn(store, record);
  if (status !== 'unknown') return status === 'same' ? record : undefined;
  throw unseenError(store, record, 'another was not started');
}

/** The record with which no prune stops the process under the caller. The same object if it is so. */
function attachedTo(record: LedgerRecord, given: ProcessIdentity[]): LedgerRecord {
  const { holder: _only, holders, ...unheld } = record;
  if (!holders) return record;
  // An orphan passes to the caller as if the caller had started it.
  if (isOrphan(record)) return { ...unheld, ...holderFields(joinHolders([], given)) };
  const joining = given.length > 0 ? given : [identify(process.pid) as ProcessIdentity];
  if (joining.every((one) => isAmong(holders, one))) return record;
  return { ...unheld, ...holderFields(joinHolders(holders, joining)) };
}
