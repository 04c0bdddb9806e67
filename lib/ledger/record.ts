import { type ProcessIdentity, sameProcess } from '../identity/index.js';
import { processInfo } from '../snapshot/index.js';
import { joinHolders } from './holders.js';
import { thisMachine } from './machine.js';
import { holderFields, LOCK_PATIENCE, type Store } from './store/index.js';
import type { LedgerRecord } from './types.js';

type Given = Required<Pick<LedgerRecord, 'name' | 'identity' | 'tags' | 'holders'>>;

export async function writeRecord(store: Store, given: Given): Promise<LedgerRecord> {
  const { name, identity, tags, holders } = given;
  const command = await commandOf(identity);
  return store.change(name, LOCK_PATIENCE, async (slot) => {
    // Throws rather than let a damaged or newer record be overwritten.
    const earlier = slot.read();
    const isJoining = holders.length > 0 && earlier && sameProcess(identity, earlier.identity);
    const record: LedgerRecord = {
      name,
      owner: store.owner,
      identity,
      command,
      tags,
      ...holderFields(joinHolders((isJoining && earlier.holders) || [], holders)),
      ...thisMachine(),
      recordedAt: new Date().toISOString(),
    };
    await slot.write(record);
    return record;
  });
}

async function commandOf(identity: ProcessIdentity): Promise<string[]> {
  const info = await processInfo(identity.pid).catch(() => undefined);
  return info?.identity && sameProcess(identity, info.identity) ? (info.argv ?? []) : [];
}
