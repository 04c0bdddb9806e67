import { closeSync, constants, fstatSync, openSync, realpathSync } from 'node:fs';
import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Slot } from '../binding/index.js';
import { checkMilliseconds, invalidValue, ProcguardError, quoted } from '../errors/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { type JobOptions, type LastingJob, loadJobs } from '../job/index.js';
import type { RunPlan } from '../run/index.js';
import { isDoomed, type Steward, StewardTree } from '../steward/index.js';
import { ledgerError, reasonOf } from './failures.js';
import { grantLease, removeFolder, stewardOf, withNewSteward } from './held.js';
import { stamp, unseenError } from './record.js';
import { statusIn } from './status.js';
import { stopRest } from './stop.js';
import { copyIdentity, copyTags, LOCK_PATIENCE, type Store } from './store/index.js';
import type { LastingJobOptions, LedgerRecord } from './types.js';

const DEFAULT_LEASE = 60_000;
/** All that a host needs to read the job's output and to word its result. */
const STORED_OPTIONS = [
  ...['shell', 'label', 'terminal', 'encoding', 'plain', 'maxOutput', 'mergeOutput', 'log'],
  ...['timeout', 'idleTimeout', 'leftovers', 'resources'],
] as const;

export async function startJob(
  store: Store,
  name: string,
  ...call: [file: string, args: unknown, options: unknown]
): Promise<LastingJob> {
  const given = loadJobs().planJob(...call);
  const { lease = DEFAULT_LEASE, tags = {}, ...options } = given.options as LastingJobOptions;
  if (lease !== Number.POSITIVE_INFINITY) checkMilliseconds('options.lease', lease);
  checkCanLast(given);
  const cwd = resolve(given.command.cwd ?? '.');
  const plan = { ...given, command: { ...given.command, cwd }, watchesPeak: false };
  const description = {
    command: [plan.name, ...(Array.isArray(call[1]) ? call[1].map(String) : [])],
    tags: copyTags('options.tags', tags),
    cwd,
    options: toStored(plan),
  };

  return store.change(name, LOCK_PATIENCE, async (slot) => {
    options.signal?.throwIfAborted();
    const earlier = slot.read();
    const status = earlier && (await statusOrFail(store, earlier, 'another was not started'));
    if (earlier && status === 'same' && !isDoomed(stewardOf(store.dir, earlier) as Steward)) {
      checkSameCommand(earlier, description);
      return follow(store, earlier, options);
    }
    if (earlier) await stopRest(store, earlier);
    const terms = { maxOutput: plan.maxOutput, log: checkedLog(options.log), isDaemon: false };
    return withNewSteward(store.dir, plan, terms, async (held) => {
      options.signal?.throwIfAborted();
      const tree = new StewardTree(held.steward, { tellsOutput: true });
      const job = await loadJobs().followJob(plan, tree, 'started', () => tree.start(held));
      const { keeper } = held;
      let recorded: ProcessIdentity | undefined;
      try {
        if (job.identity) {
          const identity = copyIdentity('identity', job.identity);
          const { owner } = store;
          await slot.write({ name, owner, identity, ...description, ...stamp(), keeper });
          recorded = identity;
          grantLease(tree, lease, plan.name);
        } else {
          await slot.remove();
          removeFolder(store.dir, keeper.id);
        }
      } catch (error) {
        await job.stop();
        // If the record has to stay, it tells of a job that has ended.
        if (recorded) await store.discard(name, recorded, LOCK_PATIENCE).catch(() => {});
        throw error;
      }
      if (earlier?.keeper) removeFolder(store.dir, earlier.keeper.id);
      return job;
    });
  });
}

export async function attach(store: Store, name: string): Promise<LastingJob | undefined> {
  const record = store.read(name);
  if (!record) return undefined;
  await statusOrFail(store, record, 'it was not attached to');
  return follow(store, record, {});
}

async function statusOrFail(store: Store, record: LedgerRecord, consequence: string) {
  const status = await statusIn(store, record);
  if (status === 'unknown') throw unseenError(store, record, consequence);
  return status;
}

function follow(store: Store, record: LedgerRecord, { signal, onOutput }: JobOptions) {
  const [file = '', ...args] = record.command;
  let plan: RunPlan;
  try {
    const options = { ...record.options, cwd: record.cwd, signal, onOutput };
    plan = loadJobs().planJob(file, args, options);
  } catch (error) {
    const message = `The job ${quoted(record.name)} cannot be used: ${reasonOf(error)}. See ${store.fileOf(record.name)}`;
    throw new ProcguardError('ERR_PROCGUARD_LEDGER', message, { cause: error });
  }
  const tree = new StewardTree(stewardOf(store.dir, record) as Steward, { tellsOutput: true });
  return loadJobs().followJob(plan, tree, 'attached', () => tree.attach());
}

function checkCanLast({ slots, settings, options }: RunPlan): void {
  const reason = 'would tie a lasting job to this process';
  const isOwn = (slot: number): boolean => slot <= Slot.ignore;
  if (!slots.every(isOwn)) throw invalidValue('options.stdio', reason, options.stdio);
  if (settings.terminal === 'inherit') throw invalidValue('options.terminal', reason, 'inherit');
  if (settings.containment === 'group') throw invalidValue('options.containment', reason, 'group');
}

function toStored({ options, maxOutput }: RunPlan): Record<string, unknown> {
  const picked = STORED_OPTIONS.map((name) => [name, Reflect.get(options, name)]);
  return JSON.parse(JSON.stringify({ ...Object.fromEntries(picked), maxOutput }));
}

function checkSameCommand(
  running: LedgerRecord,
  wanted: Pick<LedgerRecord, 'command' | 'cwd' | 'options'>,
): void {
  const essence = ({ command, cwd, options }: typeof wanted) => [
    command,
    cwd,
    options?.shell || false,
  ];
  if (isDeepStrictEqual(essence(running), essence(wanted))) return;
  throw new ProcguardError(
    'ERR_PROCGUARD_CONFLICT',
    `The job ${quoted(running.name)} is running another command, or in another directory: ` +
      `${quoted(running.command.join(' '))} in ${quoted(running.cwd ?? '')}. Stop it first.`,
  );
}

// A pipe or a terminal would hold the keeper up, and has a reader only as long as this host.
function checkedLog(path: string | undefined): string {
  if (path === undefined || path === devNull) return '';
  const { O_APPEND, O_CREAT, O_NONBLOCK = 0, O_WRONLY } = constants;
  try {
    const descriptor = openSync(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, 0o600);
    const isFile = fstatSync(descriptor).isFile();
    closeSync(descriptor);
    if (isFile) return realpathSync(path);
    throw new Error('that of a lasting job must be a regular file');
  } catch (error) {
    throw ledgerError(`open the log ${path}`, error);
  }
}
