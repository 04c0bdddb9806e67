import type { NativeRows } from './rows.js';
import type { NativeFailure, NativeProcessRef } from './values.js';

/** A stdio slot is one of these, or a descriptor of the host's. See `StdioSlot` in native/os/tree.h. */
export const Slot = {
  ignore: -1,
  pipe: -2,
  duplex: -3,
  ipc: -4,
  captured: -5,
  sameAsStdout: -6,
  /** Windows only: the child's end takes overlapped I/O, as that of `ipc` does. */
  overlapped: -7,
} as const;

export interface NativePolicy {
  gracePeriod: number;
  leftovers: 'stop' | 'keep' | 'release';
  keeperPath: string;
  label: string;
  hasLibuv: boolean;
}

/** Zero is no limit. A deadline starts the stop sequence with `signal`. */
export interface Deadlines {
  timeout: number;
  idleTimeout: number;
  signal: number;
  /** Otherwise they hold for as long as any member runs. */
  endWithLeader: boolean;
}

export interface NativeTreeRequest extends NativePolicy {
  file: string;
  /** Each entry ends with NUL. */
  argv: string;
  env: string;
  cwd: string;
  uid: number | undefined;
  gid: number | undefined;
  disclaim: boolean;
  stdio: readonly number[];
  shareTerminal: boolean;
  useKeeper: boolean;
  mayFallBack: boolean;
  deadlines: Deadlines | undefined;
}

export interface NativeStarted extends NativeProcessRef {
  executable: string;
  fileId: string;
  containment: 'tree' | 'group' | 'walk';
  /** By slot: a descriptor that the caller now owns, or on Windows a pipe's name. */
  pipes: (number | string | undefined)[];
}

/** `started` or `failed` comes first. `exit` and `end` come once each, perhaps together. */
export interface NativeTreeEvent {
  started?: NativeStarted;
  failed?: NativeFailure;
  /** Why the tree has no keeper, although one was wanted. */
  keeperFailure?: NativeFailure;
  exit?: { code?: number; signal?: number };
  end?: {
    stopped: { pid: number; name: string }[];
    survivors: { pid: number; name: string }[];
    forced: boolean;
    unverified?: string;
  };
  /** Overwritten by the next event of any tree. */
  output?: Uint8Array;
  slot?: number;
  /** All input so far has been written, or dropped because the child closed its end. */
  inputOpen?: boolean;
  timedOut?: 'timeout' | 'idle-timeout';
}

/**
 * - `foreground` returns the first event, and sends the rest to the listener.
 * - `background` starts on another thread, and sends all events to the listener.
 * - `blocking` returns the first event, and holds the rest for `awaitTreeEvent`.
 */
export type StartMode = 'foreground' | 'background' | 'blocking';

export interface ObservedTree {
  id: number;
  label: string;
  gracePeriod: number;
  started?: NativeStarted;
}

/** Calls with the id of a tree that is over do nothing. Nothing here keeps the event loop alive. */
export interface TreeBinding {
  listenToTrees(listener: (id: number, event: NativeTreeEvent) => void): void;
  startTree(request: NativeTreeRequest, mode: StartMode): NativeTreeEvent & { id: number };
  adoptTree(request: NativeProcessRef & NativePolicy): NativeTreeEvent & { id: number };
  /** The pipes of the last start now belong to streams. */
  claimPipes(): void;
  awaitTreeEvent(id: number): NativeTreeEvent | undefined;
  /** Turns a blocking tree into one whose events go to the listener. */
  streamTreeEvents(id: number): void;
  /** The live trees of other threads that it has not returned before. Their ends go to the listener. */
  observeOtherThreads(): ObservedTree[];
  stopTree(id: number, signal: number, gracePeriod: number): void;
  killTree(id: number): void;
  releaseTree(id: number): void;
  signalTree(id: number, signal: number, leaderOnly: boolean): boolean;
  listTree(id: number): NativeRows | NativeFailure;
  writeTreeInput(id: number, bytes: Uint8Array): void;
  endTreeInput(id: number): void;
  /** Drops further output, and cancels the deadlines. */
  muteTree(id: number): void;
  rearmReaper(signal: number): void;
  /** The pid and start marker, as the wrapper takes them. */
  describeHost(pid: number): string[] | NativeFailure;
}
