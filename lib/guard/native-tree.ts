import {
  type Addon,
  addon,
  type InputWaiter,
  isFailure,
  LoopHold,
  type NativeStop,
  type NativeTreeEvent,
  type ProcessRow,
  type TerminalModes,
  terminated,
  unpackRows,
  unreadableError,
  type WindowSize,
} from '../binding/index.js';
import { ProcguardError, systemError } from '../errors/index.js';
import { afterPoll, now } from '../runtime/index.js';
import { type ListeningPort, type ProcessInfo, portsOf, toProcessInfo } from '../snapshot/index.js';
import type { Usage } from './guard.js';
import type { TreeDriver, TreeListener } from './tree-driver.js';

/** A timer for a thread that is blocked: it rings once, `after` milliseconds. */
export interface Alarm {
  after: number;
  ring(): void;
}

// This also keeps every live guard from being collected.
const open = new Map<number, NativeTree>();
let listening = false;

/** A tree that the addon holds. */
export class NativeTree implements TreeDriver {
  listener: TreeListener | undefined;
  readonly #id: number;
  readonly #endsAfterPoll: boolean;
  readonly #addon: Addon = addon();
  readonly #hold = new LoopHold();

  /** `endsAfterPoll`: the event loop itself may have news of this tree, which is to come first. */
  constructor(id: number, endsAfterPoll = false) {
    this.#id = id;
    this.#endsAfterPoll = endsAfterPoll;
    open.set(id, this);
    if (listening) return;
    listening = true;
    this.#addon.listenToTrees((target, event) => {
      const tree = open.get(target);
      if (tree) tree.#deliver(event);
    });
  }

  // libuv reports an exit last in a poll phase: after the child's data and messages, and after the
  // Ctrl-C that caused it. A deadline waits too, so that it cannot overtake the exit.
  #deliver(event: NativeTreeEvent): void {
    if (this.#endsAfterPoll && (event.exit || event.settled || event.end || event.timedOut)) {
      afterPoll(() => open.get(this.#id)?.listener?.(event));
    } else {
      this.listener?.(event);
    }
  }

  /** For a tree that was started in blocking mode: handles events until `isDone`. */
  blockUntil(isDone: () => boolean, alarm?: Alarm): void {
    let due = alarm && now() + alarm.after;
    try {
      while (!isDone()) {
        const left = due === undefined ? undefined : Math.ceil(due - now());
        if (left !== undefined && left <= 0) {
          due = undefined;
          alarm?.ring();
          continue;
        }
        const event = this.#addon.awaitTreeEvent(this.#id, left);
        if (!event) return;
        this.listener?.(event);
      }
    } finally {
      this.#addon.streamTreeEvents(this.#id);
    }
  }

  stop(request: NativeStop): void {
    this.#addon.stopTree(this.#id, request);
    // The end is an event too, and would wait behind paused output.
    this.pauseOutput(false);
  }

  kill(): void {
    this.#addon.killTree(this.#id);
    this.pauseOutput(false);
  }

  release(): void {
    this.#addon.releaseTree(this.#id);
  }

  relayOutput(
    keeperPath: string,
    log: number | undefined,
    unwritten: Uint8Array,
  ): ReturnType<Addon['relayTreeOutput']> {
    return this.#addon.relayTreeOutput(this.#id, keeperPath, log, unwritten);
  }

  signal(signal: number, leaderOnly: boolean): boolean {
    return this.#addon.signalTree(this.#id, signal, leaderOnly);
  }

  members(): ProcessInfo[] {
    return this.#rows().map(toProcessInfo);
  }

  ports(): Promise<ListeningPort[]> {
    return portsOf(this.#rows());
  }

  #rows(): ProcessRow[] {
    const rows = this.#addon.listTree(this.#id);
    if (isFailure(rows)) throw unreadableError('the members of the tree', rows);
    return unpackRows(rows);
  }

  usage(): Usage | undefined {
    const usage = this.#addon.readTreeUsage(this.#id);
    if (isFailure(usage)) throw unreadableError('the usage of the tree', usage);
    return usage;
  }

  writeInput(bytes: Uint8Array): void {
    this.#addon.writeTreeInput(this.#id, bytes);
  }

  endInput(): void {
    this.#addon.endTreeInput(this.#id);
  }

  attend(owesInput: boolean): void {
    this.#addon.attendTree(this.#id, owesInput);
  }

  inputWaiter(): InputWaiter | undefined {
    return this.#addon.treeInputWaiter(this.#id);
  }

  answer(replies: readonly string[]): void {
    this.#addon.answerTerminal(this.#id, terminated(replies));
  }

  setTimeout(ms: number | undefined): void {
    this.#addon.setTreeTimeout(this.#id, ms ?? 0);
  }

  pauseOutput(paused: boolean): void {
    this.#addon.pauseTreeOutput(this.#id, paused);
  }

  resize(size: WindowSize): void {
    const failure = this.#addon.resizeTree(this.#id, size);
    if (!failure) return;
    const cause = systemError(failure.errno, failure.syscall);
    const message = `Cannot resize the terminal (${cause.message})`;
    throw new ProcguardError('ERR_PROCGUARD_SYSTEM', message, { cause });
  }

  terminalModes(): TerminalModes | undefined {
    return this.#addon.treeTerminalModes(this.#id);
  }

  foreground(): number | undefined {
    return this.#addon.treeForeground(this.#id);
  }

  noteClosed(slot: number): void {
    this.#addon.noteClosedOutput(this.#id, slot);
  }

  mute(): void {
    this.#addon.muteTree(this.#id);
  }

  hold(held: boolean): void {
    this.#hold.set(held);
  }

  close(): void {
    open.delete(this.#id);
  }
}
