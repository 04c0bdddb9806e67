// The stewards of a ledger: each holds the tree of one record, and has a folder of its own.
import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeListener } from '../guard/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { wallClock } from '../runtime/index.js';
import { type Launch, toKeptRequest } from '../start/index.js';
import {
  isHeld,
  launchSteward,
  randomName,
  type Steward,
  type StewardTerms,
  StewardTree,
  stewardIn,
  type Waiting,
} from '../steward/index.js';
import { ledgerError, unlessMissing } from './failures.js';
import { startFailed } from './readiness.js';
import { checkPrivate, copyIdentity, KEEPER_ID, makePrivate } from './store/index.js';
import type { LedgerRecord } from './types.js';

// A folder that no record names may belong to a start that is still under way.
const LONGEST_START = 60_000;

export interface Held extends Waiting {
  keeper: { id: string; identity: ProcessIdentity };
}

export function folderOf(dir: string, id = ''): string {
  return join(dir, 'keepers', id);
}

export function stewardOf(dir: string, { keeper }: LedgerRecord): Steward | undefined {
  if (!keeper) return undefined;
  checkPrivate(folderOf(dir));
  return stewardIn(folderOf(dir, keeper.id), keeper.identity);
}

/** If `use` fails, the folder is removed. It must have seen to the end of what it started. */
export async function withNewSteward<T>(
  dir: string,
  plan: Launch,
  terms: StewardTerms,
  use: (held: Held) => Promise<T>,
): Promise<T> {
  const request = toKeptRequest(plan);
  const id = randomName();
  const folder = folderOf(dir, id);
  let waiting: Waiting | undefined;
  try {
    try {
      makePrivate(folderOf(dir));
      mkdirSync(folder, { mode: 0o700 });
      waiting = await launchSteward(request, folder, terms);
    } catch (error) {
      throw ledgerError(`start a keeper in ${folder}`, error);
    }
    const identity = copyIdentity('identity', waiting.steward.identity);
    return await use({ ...waiting, keeper: { id, identity } });
  } catch (error) {
    removeFolder(dir, id);
    throw error;
  } finally {
    waiting?.dismiss();
  }
}

/** A hold on a steward's tree that takes no interest in its output. It has yet to attach. */
export function guardOf(steward: Steward, listener?: TreeListener) {
  const tree = new StewardTree(steward, { tellsOutput: false });
  return { tree, guard: tree.guard(undefined, listener) };
}

/** Until this has succeeded, a new tree ends as soon as no host is attached. */
export function grantLease(tree: StewardTree, lease: number, file: string): void {
  if (!tree.setLease(lease)) throw startFailed(file, 'its keeper does not answer');
}

/** What cannot be removed now, as a running program on Windows, is left to `sweepFolders`. */
export function removeFolder(dir: string, id: string): void {
  try {
    rmSync(folderOf(dir, id), { recursive: true, force: true });
  } catch {}
}

/** Removes the folders whose steward has ended, and which none of these records names. */
export function sweepFolders(dir: string, records: LedgerRecord[]): void {
  const named = new Set(records.map(({ keeper }) => keeper?.id));
  checkPrivate(folderOf(dir));
  for (const id of unlessMissing(() => readdirSync(folderOf(dir))) ?? []) {
    if (!KEEPER_ID.test(id) || named.has(id) || isHeld(folderOf(dir, id))) continue;
    if (idleFor(dir, id) > LONGEST_START) removeFolder(dir, id);
  }
}

/** Milliseconds since the steward last wrote anything. */
export function idleFor(dir: string, id: string): number {
  const changedAt = (name: string): number | undefined =>
    statSync(join(folderOf(dir, id), name), { throwIfNoEntry: false })?.mtimeMs;
  return (
    wallClock() - Math.max(changedAt('journal') ?? changedAt('') ?? 0, changedAt('output') ?? 0)
  );
}
