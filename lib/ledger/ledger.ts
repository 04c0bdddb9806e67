import { resolve } from 'node:path';
import {
  checkBoolean,
  checkFunction,
  checkObject,
  checkString,
  invalidValue,
  warnOnce,
} from '../errors/index.js';
import { checkStopOptions } from '../signal/index.js';
import { ensure } from './ensure.js';
import { mapInSlices } from './pacing.js';
import { prune } from './prune.js';
import { writeRecord } from './record.js';
import { acrossExec, statusOf } from './status.js';
import { stopRecords } from './stop.js';
import {
  checkName,
  copyIdentity,
  copyRecordOptions,
  digest,
  LOCK_PATIENCE,
  Store,
  stateDirectory,
} from './store/index.js';
import type { Ledger, LedgerOptions, LedgerProblem, LedgerRecord } from './types.js';

/** Opens one owner's view of a ledger. The disk is not touched until a method is called. */
export function openLedger(options: LedgerOptions): Ledger {
  checkObject('options', options);
  const { owner, onProblem = warn } = options;
  checkName('options.owner', owner);
  checkFunction('options.onProblem', onProblem);
  const store = new Store(directoryOf(options), owner);
  const inTurn = writeQueues();

  async function readAll(allOwners: boolean): Promise<LedgerRecord[]> {
    const { records, problems } = await store.readAll({ allOwners });
    for (const problem of problems) onProblem(problem);
    return records;
  }

  return {
    owner,
    dir: store.dir,

    async record(name, given, options = {}) {
      checkName('name', name);
      const identity = acrossExec(copyIdentity('identity', given));
      const extras = copyRecordOptions('options', options);
      return inTurn(name, () => writeRecord(store, { name, identity, ...extras }));
    },

    async remove(name, options = {}) {
      checkName('name', name);
      checkObject('options', options);
      const only =
        options.identity === undefined
          ? undefined
          : copyIdentity('options.identity', options.identity);
      return inTurn(name, async () => {
        const { records, problems } = store.find(name);
        if (records.length + problems.length === 0) return false;
        if (only) return store.discard(name, only, LOCK_PATIENCE);
        return store.change(name, LOCK_PATIENCE, (slot) => slot.remove());
      });
    },

    async list(options = {}) {
      const records = await readAll(flag(options, 'allOwners'));
      return mapInSlices(records, (one) => ({ ...one, status: statusOf(one) }));
    },

    async ensure(name, launch) {
      checkName('name', name);
      return ensure(store, name, launch);
    },

    async stop(name, options = {}) {
      checkStopOptions(options);
      flag(options, 'tree');
      if (name === undefined) return stopRecords(store, await readAll(false), options);
      checkName('name', name);
      const record = store.read(name);
      return stopRecords(store, record ? [record] : [], options);
    },

    async prune(options = {}) {
      return prune(store, flag(options, 'dryRun'));
    },
  };
}

function directoryOf(options: LedgerOptions): string {
  const { app, dir } = options as { app?: unknown; dir?: unknown };
  if ((app === undefined) === (dir === undefined)) {
    throw invalidValue('options', "must have exactly one of 'app' and 'dir'", options);
  }
  if (app !== undefined) return stateDirectory(app);
  checkString('options.dir', dir);
  if (dir === '' || dir.includes('\0')) throw invalidValue('options.dir', 'must be a path', dir);
  return resolve(dir);
}

function flag<Key extends string>(options: { [key in Key]?: boolean }, key: Key): boolean {
  checkObject('options', options);
  const value = options[key] ?? false;
  checkBoolean(`options.${key}`, value);
  return value;
}

/**
 * Sixteen queues, chosen by name. Writes to one name keep the order of the calls, and thousands of
 * calls at once need only a few descriptors and locks.
 */
function writeQueues() {
  const tails = new Map<string, Promise<unknown>>();
  return <T>(name: string, write: () => Promise<T>): Promise<T> => {
    const queue = digest(name).charAt(0);
    const result = Promise.resolve(tails.get(queue)).then(write, write);
    tails.set(queue, result);
    return result;
  };
}

function warn({ file, reason }: LedgerProblem): void {
  warnOnce('PROCGUARD_LEDGER_RECORD', `The ledger record ${file} cannot be used: ${reason}`);
}
