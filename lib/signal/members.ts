import { constants } from 'node:os';
import {
  addon,
  Detail,
  type NativeFailure,
  type ProcessRow,
  readRowsSync,
} from '../binding/index.js';
import { ProcguardError } from '../errors/index.js';
import { isUnreadable, sameMarker, unlessUnreadable } from '../identity/index.js';
import { ownLineage } from '../snapshot/index.js';
import { undelivered } from './deliver.js';
import { hasExited } from './wait.js';

export interface Member extends ProcessRow {
  /** Why the last signal did not reach it. */
  failure?: NativeFailure;
  /** By us, and not yet resumed. */
  suspended?: boolean;
}

/** How long the event loop may block for a tree to hold still. */
const FREEZE_LIMIT = 1000;

// Both are undefined on Windows.
const { SIGSTOP, SIGCONT } = constants.signals as Partial<typeof constants.signals>;

export function refuseOwnLineage(pid: number): void {
  if (pid > 1 && !ownLineage().has(pid)) return;
  const role =
    pid === process.pid ? 'the caller' : pid === 1 ? 'init' : 'an ancestor of the caller';
  throw new ProcguardError(
    'ERR_PROCGUARD_PROTECTED',
    `Will not stop process ${pid}: it is ${role}`,
  );
}

/**
 * The known processes of a tree that no keeper or job holds together. Each is held by its start
 * marker, so it stays a member when it is orphaned, and a later owner of its pid is never signalled.
 */
export class Members {
  /** By pid, parents first. */
  readonly live = new Map<number, Member>();
  readonly gone: Member[] = [];
  /** Why the tree may have members that were missed. */
  doubt: ProcguardError | undefined;
  readonly #withDescendants: boolean;

  constructor(root: ProcessRow, withDescendants: boolean) {
    this.#withDescendants = withDescendants;
    this.#add(root);
  }

  /** Only descendants can be in a session that the root leads, so this finds those it lost. */
  addSession(root: ProcessRow): void {
    if (root.sid !== root.pid) return;
    this.#orDoubt(() => {
      const session = readRowsSync(Detail.basic).filter((row) => row.sid === root.pid);
      if (session.some((row) => row.pid === process.pid)) return;
      const rows = session.flatMap((row) => readRowsSync(Detail.marker, row.pid));
      const spared = ownLineage();
      // The session's id is the root's for sure only if the root is still there afterwards.
      if (hasExited(root)) return;
      for (const row of rows) if (row.sid === root.pid && !spared.has(row.pid)) this.#add(row);
    });
  }

  /** Walks down from every member, and returns those that are new. */
  discover(): Member[] {
    if (!this.#withDescendants) return [];
    const found: Member[] = [];
    const walked = new Set<number>();
    for (const member of [...this.live.values()]) {
      if (walked.has(member.pid) || member.startMarker === '0') continue;
      this.#orDoubt(() => {
        for (const row of readRowsSync(Detail.marker, member)) {
          walked.add(row.pid);
          if (this.#add(row)) found.push(row);
        }
      });
    }
    return found;
  }

  signal(signal: number, members: Iterable<Member> = this.live.values()): void {
    for (const member of members) member.failure = addon().signalRef(member, signal);
  }

  /** Lets stopped members act on the signal that they were just sent. */
  #resume(): void {
    if (SIGCONT === undefined) return;
    const deadline = performance.now() + FREEZE_LIMIT;
    for (const member of this.live.values()) {
      // Another thread may hold the last descriptor for a moment.
      while (mayPass(addon().signalRef(member, SIGCONT)) && member.suspended) {
        if (performance.now() > deadline) break;
        pause();
      }
      member.suspended = false;
    }
  }

  /**
   * Suspends the tree so that it cannot fork away from the walk, and signals all of it. This is one
   * synchronous step, so that neither an exception nor the caller's exit leaves anybody suspended.
   */
  signalAll(signal: number): void {
    let killed = false;
    try {
      if (this.#withDescendants && SIGSTOP !== undefined) this.#freeze(SIGSTOP);
      else this.discover();
      this.signal(signal);
      killed = signal === constants.signals.SIGKILL && !this.some((member) => !!member.failure);
    } finally {
      if (!killed) this.#resume();
    }
  }

  some(test: (member: Member) => boolean): boolean {
    return [...this.live.values()].some(test);
  }

  /** The first member still alive that passes `test`. Those found gone on the way are retired. */
  firstAlive(test: (member: Member) => boolean): Member | undefined {
    for (const member of this.live.values()) {
      if (hasExited(member)) this.#retire(member);
      else if (test(member)) return member;
    }
    return undefined;
  }

  #freeze(stopSignal: number): void {
    this.discover();
    const deadline = performance.now() + FREEZE_LIMIT;
    let fresh = [...this.live.values()];
    do {
      this.signal(stopSignal, fresh);
      for (const member of fresh) member.suspended = !member.failure;
      // A fork that was under way when the signal came still completes.
      for (const member of fresh) {
        while (member.suspended && performance.now() < deadline && isRunning(member)) pause();
      }
      fresh = this.discover();
    } while (fresh.length > 0 && performance.now() < deadline);
    if (fresh.length > 0) {
      const message = 'The tree went on growing while it was being suspended';
      this.doubt = new ProcguardError('ERR_PROCGUARD_UNREADABLE', message);
    }
  }

  #add(row: ProcessRow): boolean {
    const known = this.live.get(row.pid);
    if (known && (row.startMarker === '0' || sameMarker(known.startMarker, row.startMarker))) {
      return false;
    }
    if (known) this.#retire(known);
    if (row.state === 'zombie') return false;
    this.live.set(row.pid, row);
    return true;
  }

  #retire(member: Member): void {
    this.live.delete(member.pid);
    this.gone.push(member);
  }

  #orDoubt(read: () => void): void {
    try {
      read();
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      this.doubt = error;
    }
  }
}

function mayPass(failure: NativeFailure | undefined): boolean {
  return failure !== undefined && undelivered(failure) === 'unknown';
}

function isRunning({ pid }: Member): boolean {
  return unlessUnreadable(() => readRowsSync(Detail.basic, pid)[0]?.state) === 'running';
}

function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.1);
}
