import { Detail, readRows } from '../binding/index.js';
import { quoted } from '../errors/index.js';
import { compareScope, isUnreadable, type ProcessIdentity } from '../identity/index.js';
import {
  Kinship,
  mergeReports,
  type Reach,
  type StopReport,
  stopTargets,
  verifyTarget,
} from '../signal/index.js';
import { reasonOf } from './failures.js';
import { mapInSlices } from './pacing.js';
import { acrossExec } from './status.js';
import type { LedgerRecord, LedgerStopOptions } from './types.js';

/** Each step of a stop blocks the event loop, for a time that grows with its records. */
const BATCH = 16;

/** A process to stop, with what to call it. */
type Target = Pick<LedgerRecord, 'name' | 'identity'>;

/** Stops recorded processes with their descendants, except those that `findSpared` gives. */
export class Stopper {
  readonly #findSpared: () => Promise<ProcessIdentity[]>;
  readonly #options: LedgerStopOptions;
  #reach: Promise<Reach> | undefined;

  constructor(findSpared: () => Promise<ProcessIdentity[]>, options: LedgerStopOptions = {}) {
    this.#findSpared = findSpared;
    this.#options = options;
  }

  /** A record that cannot be acted on becomes a survivor, and holds up no other. */
  async stop(records: Target[]): Promise<StopReport> {
    if (records.length === 0) return mergeReports([]);
    this.#reach ??= this.#survey();
    let reach: Reach;
    try {
      reach = await this.#reach;
    } catch (error) {
      return mergeReports(records.map((record) => leftRunning(record, reasonOf(error))));
    }
    const stops: Promise<StopReport>[] = [];
    await mapInSlices(batches(records, reach.kinship), (batch) => {
      stops.push(this.#stopTogether(batch, reach));
    });
    return mergeReports(await Promise.all(stops));
  }

  async #stopTogether(batch: Target[], reach: Reach): Promise<StopReport> {
    const verdicts = batch.map(verify);
    const roots = verdicts.flatMap((one) => ('stopped' in one ? [] : one));
    const reports = verdicts.flatMap((one) => ('stopped' in one ? one : []));
    if (roots.length > 0) reports.push(await stopTargets(roots, reach, this.#options));
    return mergeReports(reports);
  }

  async #survey(): Promise<Reach> {
    const { tree = true } = this.#options;
    const excluded = tree ? byPid(await this.#findSpared()) : undefined;
    // Without the table a stop goes on, and says what it may have missed.
    const table = await readRows(Detail.basic).catch((error) => {
      if (!isUnreadable(error)) throw error;
    });
    return { tree, excluded, kinship: table ? new Kinship(table) : undefined };
  }
}

/** A process of another pid namespace must not displace the one that has its pid here. */
function byPid(identities: ProcessIdentity[]): Map<number, ProcessIdentity> {
  const map = new Map<number, ProcessIdentity>();
  for (const identity of identities) {
    if (!map.has(identity.pid) || compareScope(identity) === 'same')
      map.set(identity.pid, identity);
  }
  return map;
}

/** Records within one tree share a stop, so that its order holds and nobody is signalled twice. */
function batches(records: Target[], kinship: Kinship | undefined): Target[][] {
  const recorded = new Set(records.map(({ identity }) => identity.pid));
  const families = new Map<number, Target[]>();
  for (const record of records) {
    const { pid } = record.identity;
    const head = kinship?.upwardsFrom(pid).findLast((one) => recorded.has(one)) ?? pid;
    const family = families.get(head);
    if (family) family.push(record);
    else families.set(head, [record]);
  }
  const all: Target[][] = [];
  for (const family of families.values()) {
    const last = all.at(-1);
    if (last && last.length + family.length <= BATCH) last.push(...family);
    else all.push(family);
  }
  return all;
}

function verify(record: Target): ReturnType<typeof verifyTarget> {
  try {
    return verifyTarget(acrossExec(record.identity));
  } catch (error) {
    return leftRunning(record, reasonOf(error));
  }
}

export function leftRunning({ name, identity }: Target, reason: string): StopReport {
  return {
    stopped: [],
    survivors: [{ pid: identity.pid, name }],
    forced: false,
    unverified: `${quoted(name)} was not stopped: ${reason}`,
  };
}
