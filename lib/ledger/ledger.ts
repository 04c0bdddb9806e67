import { resolve } from 'node:path';
import {
  checkBoolean,
  checkFunction,
  checkObject,
  checkString,
  invalidValue,
  warnOnce,
} from '../errors/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { checkStopOptions, mergeReports } from '../signal/index.js';
import { ensure } from './ensure.js';
import { reasonOf } from './failures.js';
import { removeFolder } from './held.js';
import { attach, startJob } from './jobs.js';
import { mapInSlices } from './pacing.js';
import { prune, tidy } from './prune.js';
import { writeRecord } from './record.js';
import { acrossExec, hasEnded, stateOfJob, statusIn } from './status.js';
import { stopRecords } from './stop.js';
import {
  byOwnerAndName,
  checkName,
  copyIdentity,
  copyRecordOptions,
  digest,
  LOCK_PATIENCE,
  Store,
  stateDirectory,
} from './store/index.js';
import type {
  Ledger,
  LedgerOptions,
  LedgerProblem,
  LedgerRecord,
  ListedRecord,
  PruneReport,
} from './types.js';

/** Opens one owner's view of a ledger. The disk is not touched until a method is called. */
export function openLedger(options: LedgerOptions): Ledger {
  checkObject('options', options);
  const { owner, onProblem = warn } = options;
  checkName('options.owner', owner);
  checkFunction('options.onProblem', onProblem);
  const store = new Store(directoryOf(options), owner);
  const jobs = new Store(store.dir, owner, 'jobs');
  const stores: [Store, Store] = [store, jobs];
  const inTurn = writeQueues();

  async function readAll(from: Store, allOwners: boolean): Promise<LedgerRecord[]> {
    const { records, problems } = await from.readAll({ allOwners });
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
      return inTurn(name, async () =>
        (await mapInSlices(stores, (one) => forget(one, name, only))).includes(true),
      );
    },

    async list(options = {}) {
      const allOwners = flag(options, 'allOwners');
      const listed = await mapInSlices(stores, async (one) =>
        mapInSlices(await readAll(one, allOwners), (record) => toListed(one, record)),
      );
      return listed.flat().sort(byOwnerAndName);
    },

    async startJob(name: string, file: string, args?: unknown, options?: unknown) {
      checkName('name', name);
      return startJob(jobs, name, file, args, options);
    },

    async attach(name) {
      checkName('name', name);
      return attach(jobs, name);
    },

    async ensure(name, launch) {
      checkName('name', name);
      return ensure(store, name, launch);
    },

    async stop(name, options = {}) {
      checkStopOptions(options);
      flag(options, 'tree');
      if (name !== undefined) checkName('name', name);
      const found = await mapInSlices(stores, (one) =>
        name === undefined ? readAll(one, false) : [one.read(name) ?? []].flat(),
      );
      const stops = stores.map((one, index) => stopRecords(one, found[index] ?? [], options));
      await Promise.allSettled(stops);
      return mergeReports(await Promise.all(stops));
    },

    async prune(options = {}) {
      const dryRun = flag(options, 'dryRun');
      const report: PruneReport = { dropped: [], stopped: [], failures: [], problems: [] };
      try {
        for (const one of stores) await prune(one, dryRun, report);
        if (!dryRun) await tidy(stores);
      } catch (error) {
        report.failures.push({ reason: reasonOf(error) });
      }
      return report;
    },
  };
}

async function toListed(store: Store, record: LedgerRecord): Promise<ListedRecord> {
  const status = await statusIn(store, record);
  const { keeper, options } = record;
  return {
    ...record,
    status,
    ...(keeper && options && { job: stateOfJob(store.dir, keeper.id, status) }),
  };
}

async function forget(store: Store, name: string, only?: ProcessIdentity): Promise<boolean> {
  const { records, problems } = store.find(name);
  if (records.length + problems.length === 0) return false;
  const isRemoved = await (only
    ? store.discard(name, only, LOCK_PATIENCE)
    : store.change(name, LOCK_PATIENCE, (slot) => slot.remove()));
  const [record] = records;
  if (isRemoved && record?.keeper && hasEnded(await statusIn(store, record))) {
    removeFolder(store.dir, record.keeper.id);
  }
  return isRemoved;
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
