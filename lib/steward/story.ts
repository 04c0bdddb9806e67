import { uptime } from 'node:os';
import type { NativeProcessRef } from '../binding/index.js';
import type { TreeEvent } from '../guard/index.js';
import { checkIdentity, compareScope, type ProcessIdentity } from '../identity/index.js';
import { statSync, wallClock } from '../runtime/index.js';
import { emptyReport } from '../signal/index.js';
import { type Entry, isHeld, type Journal, readJournal } from './journal.js';
import type { Steward } from './place.js';
import { replay } from './replay.js';

const ABORTS: Record<string, string> = {
  lease: 'its lease ran out with no host attached',
  signal: 'its keeper was asked to end',
};
const LOSSES = {
  killed: 'its keeper was killed',
  restarted: 'the machine has restarted',
  missing: 'its keeper has ended, and its files are gone',
  damaged: 'its keeper has ended, and its journal is damaged',
};

/** Tells a listener of a job's output and entries, each once and in order, from whichever source. */
export class Story {
  /** The end of the output that has been told. */
  cursor = 0;
  hasBegun = false;
  /** Nothing is left to tell. */
  isOver = false;
  /** See `Entry`. */
  keeper: ProcessIdentity | undefined;
  readonly #steward: Steward;
  readonly #tell: (event: TreeEvent) => void;
  readonly #replays: boolean;
  #entriesTold = 0;
  #hasExited = false;
  #hasEnded = false;

  /** Unless it `replays`, output that came earlier is passed over. */
  constructor(steward: Steward, replays: boolean, tell: (event: TreeEvent) => void) {
    this.#steward = steward;
    this.#replays = replays;
    this.#tell = tell;
  }

  /** From the file, by default to its end. What comes after `askedFrom` may yet be answered. */
  catchUp(until?: number, askedFrom?: number): void {
    if (!this.#replays) return;
    const file = { folder: this.#steward.folder, name: 'output' };
    const tellUntil = (end: number | undefined, isOld: boolean): void => {
      if (end !== undefined && end < this.cursor) return;
      replay(file, this.cursor, end, (event, cursor) => {
        this.cursor = cursor;
        this.#tell({ ...event, isOld });
      });
    };
    if (askedFrom !== undefined) tellUntil(askedFrom, true);
    tellUntil(until, askedFrom === undefined);
  }

  output(at: number, slot: number, bytes: Buffer): void {
    if (at > this.cursor) this.catchUp(at);
    const output = bytes.subarray(this.cursor - at);
    if (!this.#replays || output.length === 0) return;
    this.cursor += output.length;
    this.#tell({ output, slot });
  }

  entry(line: number, { at, cursor, started, keeper, abortedBy, ...rest }: Entry): void {
    if (line !== this.#entriesTold || this.isOver) return;
    this.#entriesTold++;
    if (cursor > this.cursor) this.catchUp(cursor);
    const { exit, end, failed } = rest;
    const event: TreeEvent = { ...rest, elapsedMs: at };
    if (started) event.started = { ...started, containment: 'tree', pipes: [] };
    if (keeper) this.keeper = keeperUnder(this.#steward.identity, keeper);
    if (abortedBy) event.abortedBecause = ABORTS[abortedBy] ?? abortedBy;
    if (end?.unverified?.includes('keeper was killed')) event.abortedBecause = LOSSES.killed;
    this.hasBegun ||= Boolean(started ?? failed);
    // A leader that survives the stop will not report an exit.
    this.#hasExited ||= Boolean(exit || end?.unverified || end?.survivors.length);
    this.#hasEnded ||= Boolean(end);
    this.isOver = Boolean(failed) || (this.#hasEnded && this.#hasExited);
    this.#tell(event);
  }

  /** Tells all that the files have, and the end if the steward has gone without one. */
  readFiles(): void {
    // In this order, each is at least as new as the one before.
    const lives = stewardLives(this.#steward);
    const journal = readJournal(this.#steward.folder);
    this.catchUp();
    for (const [line, entry] of journal.entries.entries()) this.entry(line, entry);
    // The keeper stops the tree when the steward has gone.
    if (this.isOver || lives || (this.keeper && checkIdentity(this.keeper) === 'same')) return;
    const loss = lossOf(this.#steward, journal);
    const end = { ...emptyReport(), ...(loss !== 'restarted' && { unverified: LOSSES[loss] }) };
    this.isOver = true;
    this.#tell({ abortedBecause: LOSSES[loss], end, ...(!this.#hasExited && { exit: {} }) });
  }
}

/** Without its lock, one that cannot be seen may be alive. */
export function stewardLives({ folder, identity }: Steward): boolean {
  const held = isHeld(folder);
  if (held) return true;
  // The journal may be a copy, which has no lock.
  const status = checkIdentity(identity);
  return status === 'same' || (held === undefined && status === 'unknown');
}

/** The keeper stops the tree when the steward has gone, which may take its whole grace period. */
export function keeperLives({ folder, identity }: Pick<Steward, 'folder' | 'identity'>): boolean {
  const keeper = readJournal(folder).entries.find((entry) => entry.keeper)?.keeper;
  return keeper !== undefined && checkIdentity(keeperUnder(identity, keeper)) === 'same';
}

/** Whether the tree is on its way out for a cause that no host can undo. */
export function isDoomed(steward: Steward): boolean {
  const { entries } = readJournal(steward.folder);
  return !stewardLives(steward) || entries.some(({ abortedBy, timedOut }) => abortedBy ?? timedOut);
}

/** It shares its steward's scope. */
function keeperUnder(steward: ProcessIdentity, keeper: NativeProcessRef): ProcessIdentity {
  return { ...steward, ...keeper, followExec: true };
}

function lossOf({ identity, folder }: Steward, { fault }: Journal): keyof typeof LOSSES {
  const changedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs;
  // On Windows a scope does not name the boot.
  const hasRestarted =
    process.platform === 'win32'
      ? changedAt !== undefined && changedAt < wallClock() - uptime() * 1000
      : compareScope(identity) === 'different';
  return hasRestarted ? 'restarted' : (fault ?? 'killed');
}
