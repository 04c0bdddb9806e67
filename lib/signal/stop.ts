import {
  addon,
  Detail,
  type NativeProcessRef,
  type ProcessRow,
  readRowsSync,
} from '../binding/index.js';
import { checkBoolean } from '../errors/index.js';
import { checkProcessIdentity, isUnreadable, type ProcessIdentity } from '../identity/index.js';
import { Kinship } from './kinship.js';
import { checkStopOptions, type StopOptions } from './stop-options.js';
import type { StopReport } from './stop-report.js';
import { verifyTarget } from './target.js';
import { nextExit } from './wait.js';

/**
 * Sends `killSignal`, waits up to `gracePeriod`, sends SIGKILL, and reports what it saw. With `tree`
 * that covers the descendants too. Rejects for the caller, its ancestors and init.
 */
export async function stopProcess(
  identity: ProcessIdentity,
  options: StopOptions & { tree?: boolean | undefined } = {},
): Promise<StopReport> {
  checkProcessIdentity('identity', identity);
  checkStopOptions(options);
  const { tree = false } = options;
  checkBoolean('options.tree', tree);
  const root = verifyTarget(identity);
  return 'stopped' in root ? root : stopTargets([root], { tree }, options);
}

/** How far a stop reaches from its roots. */
export interface Reach {
  tree: boolean;
  /** By pid: descendants that are left alone, with their own. */
  excluded?: ReadonlyMap<number, NativeProcessRef> | undefined;
  /** Saves a read of the process table. */
  kinship?: Kinship | undefined;
}

/** One stop of what `verifyTarget` has just returned. The first signals go out before it returns. */
export async function stopTargets(
  roots: readonly ProcessRow[],
  reach: Reach,
  options: StopOptions,
): Promise<StopReport> {
  const stop = checkStopOptions(options);
  const { orphans, unverified } = findOrphans(roots, reach);
  const targets = {
    seeds: [...roots, ...orphans],
    withDescendants: reach.tree,
    excluded: [...(reach.excluded?.values() ?? [])],
  };
  const advance = addon().createStop(targets, stop);
  for (;;) {
    const step = advance();
    if ('report' in step) return { ...(unverified && { unverified }), ...step.report };
    // Watching one member at a time takes one descriptor, however large the tree.
    await nextExit(step.awaited, { timeout: step.pause });
  }
}

function findOrphans(
  roots: readonly ProcessRow[],
  { tree, excluded = new Map(), kinship }: Reach,
): { orphans: ProcessRow[]; unverified?: string } {
  const leaders = tree ? roots.filter(({ pid, sid }) => pid === sid) : [];
  if (leaders.length === 0) return { orphans: [] };
  try {
    const known = kinship ?? new Kinship(readRowsSync(Detail.basic));
    return { orphans: leaders.flatMap((leader) => known.othersInSession(leader, excluded)) };
  } catch (error) {
    if (!isUnreadable(error)) throw error;
    return { orphans: [], unverified: error.message };
  }
}
