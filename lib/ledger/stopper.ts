import { Detail, readRows } from '../binding/index.js';
import { quoted } from '../errors/index.js';
import { compareScope, identify, isUnreadable, type ProcessIdentity } from '../identity/index.js';
import {
  emptyReport,
  Kinship,
  mergeReports,
  type Reach,
  type StopReport,
  stopTargets,
  verifyTarget,
} from '../signal/index.js';
import { keeperLives, type Steward, stewardLives } from '../steward/index.js';
import { reasonOf } from './failures.js';
import { guardOf } from './held.js';
import { mapInSlices } from './pacing.js';
import { acrossExec, hasEnded, statusOf } from './status.js';
import type { LedgerRecord, LedgerStopOptions } from './types.js';

/** Each step of a stop blocks the event loop, for a time that grows with its records. */
const BATCH = 16;

/** A process to stop, with what to call it. */
export type Target = Pick<LedgerRecord, 'name' | 'identity'> & { steward?: Steward | undefined };

/** Stops recorded processes with their descendants, except those that `findSpared` gives. */
export class Stopper {
  readonly #findSpared: () => Promise<ProcessIdentity[]>;
  readonly #options: LedgerStopOptions;
  #spared: Promise<ProcessIdentity[]> | undefined;
  #reach: Promise<Reach> | undefined;

  constructor(findSpared: () => Promise<ProcessIdentity[]>, options: LedgerStopOptions = {}) {
    this.#findSpared = findSpared;
    this.#options = options;
  }

  /** A record that cannot be acted on becomes a survivor, and holds up no other. */
  async stop(records: Target[]): Promise<StopReport> {
    // Each is wrapped, so that it is begun here and not waited for.
    const stops = await mapInSlices(records, ({ steward, ...target }) => [
      steward && this.#stopHeld(steward, target),
    ]);
    const unheld = records.filter(({ steward }) => !steward);
    const reports = await Promise.all([this.#stopUnheld(unheld), ...stops.flat()]);
    return mergeReports(reports.flatMap((report) => report ?? []));
  }

  async #stopHeld(steward: Steward, target: Target): Promise<StopReport | undefined> {
    const { tree, guard } = guardOf(steward);
    try {
      if (!stewardLives(steward) && !keeperLives(steward) && hasEnded(statusOf(target)))
        return undefined;
      await tree.attach();
      const members = guard.tree();
      const pids = new Set(members.map(({ pid }) => pid));
      if (pids.has(process.pid)) return leftRunning(target, 'the caller is part of it');
      const spared = byPid(await this.#whoIsSpared());
      const { tree: isWhole = true } = this.#options;
      if (isWhole && !members.some(({ pid }) => spared.has(pid)))
        return await guard.stop(this.#options);
      const orphans = members.filter(
        ({ pid, ppid }) =>
          isWhole && pid !== target.identity.pid && !pids.has(ppid) && !spared.has(pid),
      );
      const others = orphans.flatMap(({ pid, name }) => {
        const identity = identify(pid);
        return identity ? { name, identity } : [];
      });
      // A steward ends its tree as a whole, or not at all.
      tree.release();
      return await this.#stopUnheld([target, ...others]);
    } catch (error) {
      return leftRunning(target, reasonOf(error));
    } finally {
      tree.close();
    }
  }

  async #stopUnheld(records: Target[]): Promise<StopReport> {
    if (records.length === 0) return emptyReport();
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

  #whoIsSpared(): Promise<ProcessIdentity[]> {
    this.#spared ??= this.#findSpared();
    return this.#spared;
  }

  async #survey(): Promise<Reach> {
    const { tree = true } = this.#options;
    const excluded = tree ? byPid(await this.#whoIsSpared()) : undefined;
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
