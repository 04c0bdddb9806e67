import { ProcguardError, quoted } from '../errors/index.js';
import { type ProcessIdentity, sameProcess } from '../identity/index.js';
import { wallClock } from '../runtime/index.js';
import { processInfo } from '../snapshot/index.js';
import { joinHolders } from './holders.js';
import { thisMachine } from './machine.js';
import { statusIn } from './status.js';
import { holderFields, LOCK_PATIENCE, type Store } from './store/index.js';
import type { LedgerRecord } from './types.js';

type Given = Required<Pick<LedgerRecord, 'name' | 'identity' | 'tags' | 'holders'>>;

export async function writeRecord(store: Store, given: Given): Promise<LedgerRecord> {
  const { name, identity, tags, holders } = given;
  const command = await commandOf(identity);
  return store.change(name, LOCK_PATIENCE, async (slot) => {
    // Throws rather than let a damaged or newer record be overwritten.
    const earlier = slot.read();
    const isSame = earlier !== undefined && sameProcess(identity, earlier.identity);
    if (earlier && !isSame && (await statusIn(store, earlier)) === 'unknown') {
      throw unseenError(store, earlier, 'its record was not replaced');
    }
    const present = isSame && holders.length > 0 ? earlier.holders : undefined;
    const record: LedgerRecord = {
      name,
      owner: store.owner,
      identity,
      command,
      tags,
      ...holderFields(joinHolders(present ?? [], holders)),
      ...stamp(),
      ...(isSame && fieldsOfStart(earlier)),
    };
    await slot.write(record);
    return record;
  });
}

/** What only `ensure`, which started the process, could know. */
function fieldsOfStart({ cwd, log, keeper }: LedgerRecord): Partial<LedgerRecord> {
  const fields = Object.entries({ cwd, log, keeper });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** Where and when a record is made. */
export function stamp(): Pick<LedgerRecord, 'machine' | 'recordedAt'> {
  return { ...thisMachine(), recordedAt: new Date(wallClock()).toISOString() };
}

export function unseenError(store: Store, record: LedgerRecord, consequence: string) {
  return new ProcguardError(
    'ERR_PROCGUARD_UNREADABLE',
    `Cannot tell whether ${quoted(record.name)} (PID ${record.identity.pid}) is still running, ` +
      `so ${consequence}. It cannot be read, or is in another sandbox, container or machine. ` +
      `If it has ended, remove its record: ${store.fileOf(record.name)}`,
  );
}

async function commandOf(identity: ProcessIdentity): Promise<string[]> {
  const info = await processInfo(identity.pid).catch(() => undefined);
  return info?.identity && sameProcess(identity, info.identity) ? (info.argv ?? []) : [];
}
