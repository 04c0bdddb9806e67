import type {
  InputWaiter,
  NativeFailure,
  NativeStop,
  NativeTreeEvent,
  TerminalModes,
  TerminalSize,
  WindowSize,
} from '../binding/index.js';
import type { ListeningPort, ProcessInfo } from '../snapshot/index.js';
import type { Usage } from './guard.js';

/** With what is told only of a tree that a steward holds. */
export interface TreeEvent extends NativeTreeEvent {
  /** With `output`: its queries have been answered, or it is too late for that. */
  isOld?: boolean;
  /** Output that is no longer there to be told. */
  missedBytes?: number;
  /** By any host. */
  resized?: TerminalSize;
  /** The tree is being stopped, or is lost, through no doing of a host's. */
  abortedBecause?: string;
  logFailed?: NativeFailure;
  /** Since the start. */
  elapsedMs?: number;
  /** Nothing more is told, unless this host stops the tree. */
  detached?: true;
}

export type TreeListener = (event: TreeEvent) => void;

/** The mechanism under a guard. native/os/tree.h states what each call promises. */
export interface TreeDriver {
  listener: TreeListener | undefined;
  stop(request: NativeStop): void;
  kill(): void;
  release(): void;
  signal(signal: number, leaderOnly: boolean): boolean;
  members(): ProcessInfo[];
  ports(): Promise<ListeningPort[]>;
  /** Undefined before the start and after the end. */
  usage(): Usage | undefined;
  writeInput(bytes: Uint8Array): void;
  endInput(): void;
  /** The event loop is turning. While it owes input and does not say so, the command is not idle. */
  attend(owesInput: boolean): void;
  /** A member that waits for the input. */
  inputWaiter(): InputWaiter | undefined;
  /** Types the terminal's replies to queries, if somebody is still there to take them. */
  answer(replies: readonly string[]): void;
  /** Replaces the total deadline, counting from now. Zero or `undefined` lifts it. */
  setTimeout(ms: number | undefined): void;
  /** Holds output back, and so in the end blocks the command. */
  pauseOutput(paused: boolean): void;
  resize(size: WindowSize): void;
  /** The pseudo-terminal's, where they can be read. */
  terminalModes(): TerminalModes | undefined;
  /** The process group that has the pseudo-terminal's foreground. */
  foreground(): number | undefined;
  /** The host has closed its end of this slot's pipe. */
  noteClosed(slot: number): void;
  /** Drops further output. */
  mute(): void;
  /** Whether the event loop stays alive for this tree's events. */
  hold(held: boolean): void;
  /** No further event is wanted. */
  close(): void;
}
