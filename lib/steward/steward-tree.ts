import {
  Detail,
  type InputWaiter,
  isFailure,
  type NativeFailure,
  type NativeStop,
  type ProcessRow,
  readRowsSync,
  type TerminalModes,
  terminated,
  unreadableError,
  type WindowSize,
} from '../binding/index.js';
import { ProcguardError } from '../errors/index.js';
import {
  attachments,
  type TreeDriver,
  TreeGuard,
  type TreeListener,
  type Usage,
} from '../guard/index.js';
import { checkIdentity, sameMarker } from '../identity/index.js';
import type { OutputStream } from '../output/index.js';
import { signalNumber, stopProcess } from '../signal/index.js';
import { type ListeningPort, type ProcessInfo, portsOf, toProcessInfo } from '../snapshot/index.js';
import { Questions } from './connection.js';
import { Feed } from './feed.js';
import { Kind, LARGEST_BODY } from './frames.js';
import { isHeld, readJournal, tellsEnd } from './journal.js';
import type { Waiting } from './launch.js';
import type { Steward } from './place.js';
import { replay } from './replay.js';
import { Story } from './story.js';

// The longest that the job's own stop takes by default, and the time to report it.
const LONGEST_STOP = 62_000;
const REPORTING = 5000;
const UNSET = -1;

/** A tree that a steward holds. */
export class StewardTree implements TreeDriver {
  listener: TreeListener | undefined;
  readonly #steward: Steward;
  readonly #story: Story;
  readonly #feed: Feed;
  #questions: Questions | undefined;
  #earlyStop: NativeStop | undefined;
  #onWelcome: (() => void) | undefined;
  #onCaughtUp: (() => void) | undefined;

  constructor(steward: Steward, { tellsOutput }: { tellsOutput: boolean }) {
    this.#steward = steward;
    const tell: TreeListener = (event) => this.listener?.(event);
    this.#story = new Story(steward, tellsOutput, tell);
    this.#feed = new Feed(steward, this.#story, {
      tell,
      welcomed: () => {
        // Now, while the socket's path is known to be there.
        this.#questions ??= new Questions(steward);
        this.#onWelcome?.();
      },
      caughtUp: () => this.#onCaughtUp?.(),
    });
  }

  guard(label: string | undefined, listener?: TreeListener): TreeGuard {
    const terms = { label, containment: 'tree', ownsLeader: true, isLasting: true } as const;
    return new TreeGuard(this, terms, listener);
  }

  /** Attaches to a new steward, and has it start the command. */
  async start(waiting: Waiting): Promise<void> {
    this.#onWelcome = waiting.proceed;
    await this.attach();
    this.#onWelcome = undefined;
    waiting.dismiss();
    if (this.#earlyStop) this.stop(this.#earlyStop);
    if (this.#story.hasBegun || this.#story.isOver) return;
    const message = `The keeper in ${this.#steward.folder} cannot be reached`;
    throw new ProcguardError('ERR_PROCGUARD_LEDGER', message);
  }

  /** Resolves once the listener has heard all that has happened so far, the start included. */
  attach(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCaughtUp = resolve;
      this.#feed.connect();
      attachments.add(this);
      this.#feed.keepFollowing();
    });
  }

  /** One stream's output, where the two are kept apart. */
  replayStream(name: OutputStream, tell: TreeListener): number {
    return replay({ folder: this.#steward.folder, name }, 0, undefined, tell);
  }

  detach(): void {
    this.close();
    this.listener?.({ detached: true, inputOpen: false });
  }

  get cursor(): number {
    return this.#story.cursor;
  }

  /** False if the steward has not taken it, though the tree has yet to end. */
  setLease(ms: number): boolean {
    const isTaken = this.#ask(Kind.setLease, Number.isFinite(ms) ? ms : UNSET) !== undefined;
    // A steward exits with its tree, and the news of that may still be on its way here.
    return isTaken || this.#story.isOver || tellsEnd(readJournal(this.#steward.folder).entries);
  }

  liftLease(): void {
    if (!this.setLease(Number.POSITIVE_INFINITY)) this.#failUnlessEnded();
  }

  stop(request: NativeStop): void {
    // Until it is told to proceed the steward answers nothing, and this thread has yet to tell it.
    if (this.#onWelcome) {
      this.#earlyStop = request;
      return;
    }
    const { signal = UNSET, gracePeriod, order } = request;
    const together = order === undefined ? UNSET : Number(order === 'together');
    const isTold = this.#ask(Kind.stop, signal, gracePeriod ?? UNSET, together) !== undefined;
    this.#feed.keepFollowing();
    if (!isTold && !this.#story.isOver) void this.#stopSteward(gracePeriod);
  }

  kill(): void {
    this.stop({ signal: signalNumber('SIGKILL') });
  }

  release(): void {
    this.#ask(Kind.release);
  }

  signal(signal: number): boolean {
    return this.#ask<{ isSent?: boolean }>(Kind.signal, signal)?.isSent === true;
  }

  setTimeout(ms: number | undefined): void {
    if (!this.#story.isOver && !this.#ask(Kind.setTimeout, ms ?? 0)) this.#failUnlessEnded();
  }

  members(): ProcessInfo[] {
    return this.#rows().map(toProcessInfo);
  }

  ports(): Promise<ListeningPort[]> {
    return portsOf(this.#rows());
  }

  usage(): Usage | undefined {
    const reply = this.#ask<{ usage?: Usage } | NativeFailure>(Kind.usage);
    if (isFailure(reply)) throw unreadableError('the usage of the tree', reply);
    if (!reply) this.#failUnlessEnded();
    return reply?.usage;
  }

  inputWaiter(): InputWaiter | undefined {
    return this.#feed.connection && this.#ask<{ waiter?: InputWaiter }>(Kind.waiter)?.waiter;
  }

  terminalModes(): TerminalModes | undefined {
    return this.#feed.connection && this.#ask<{ modes?: TerminalModes }>(Kind.modes)?.modes;
  }

  writeInput(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at += LARGEST_BODY) {
      const isLast = at + LARGEST_BODY >= bytes.length;
      this.#feed.connection?.send(
        Kind.input,
        [Number(isLast)],
        bytes.subarray(at, at + LARGEST_BODY),
      );
    }
  }

  endInput(): void {
    this.#feed.connection?.send(Kind.endInput);
  }

  answer(replies: readonly string[]): void {
    this.#feed.connection?.send(Kind.answer, [this.#story.cursor], terminated(replies));
  }

  resize({ columns, rows }: WindowSize): void {
    this.#feed.connection?.send(Kind.resize, [columns, rows]);
  }

  hold(held: boolean): void {
    this.#feed.hold(held);
  }

  close(): void {
    attachments.delete(this);
    this.#feed.close();
    this.#questions?.close();
    this.#questions = undefined;
    this.#onCaughtUp?.();
  }

  // The steward reads and keeps the output, whatever any one host does.
  attend(): void {}
  pauseOutput(): void {}
  foreground(): undefined {}
  noteClosed(): void {}
  mute(): void {}

  #ask<Reply = object>(kind: number, ...numbers: number[]): Reply | undefined {
    if (this.#story.isOver) return undefined;
    const isKept = attachments.has(this);
    const questions = this.#questions?.isOpen ? this.#questions : new Questions(this.#steward);
    const reply = questions.ask<Reply>(kind, ...numbers);
    if (isKept) this.#questions = questions;
    else questions.close();
    return reply;
  }

  // A pid from another namespace names a stranger here, or nobody.
  #rows(): ProcessRow[] {
    const reply = this.#ask<{ markers?: Record<string, string> } | NativeFailure>(Kind.members);
    if (isFailure(reply)) throw unreadableError('the members of the tree', reply);
    if (reply) {
      return Object.entries(reply.markers ?? {}).flatMap(([pid, marker]) =>
        readRowsSync(Detail.marker, Number(pid)).filter((row) =>
          sameMarker(row.startMarker, marker),
        ),
      );
    }
    const parent = this.#story.keeper ?? this.#steward.identity;
    if (checkIdentity(parent) !== 'same') return [];
    return readRowsSync(Detail.marker, parent).filter(({ state }) => state !== 'zombie');
  }

  // It stops the tree when it is asked to end, and the tree ends if it is killed.
  async #stopSteward(gracePeriod = LONGEST_STOP): Promise<void> {
    const { identity } = this.#steward;
    const options = { tree: false, gracePeriod: gracePeriod + REPORTING };
    const report = await stopProcess(identity, options).catch((error: Error) => ({
      survivors: [{ pid: identity.pid, name: 'procguard-keeper' }],
      unverified: error.message,
    }));
    if (this.#story.isOver || report.survivors.length === 0 || !isHeld(this.#steward.folder))
      return;
    const unverified = `its keeper can be neither asked nor signalled: ${report.unverified}`;
    const end = { stopped: [], survivors: report.survivors, forced: false, unverified };
    this.listener?.({ end });
    this.close();
  }

  #failUnlessEnded(): void {
    if (this.#story.isOver || isHeld(this.#steward.folder) === false) return;
    throw new ProcguardError('ERR_PROCGUARD_UNREADABLE', "The job's keeper does not answer");
  }
}
