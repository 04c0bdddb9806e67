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
  /** The request's pseudo-terminal, served like `captured`. Its output arrives as slot 1. */
  terminal: -8,
} as const;

/** What is left open is the guard's own, or else the default. */
export interface NativeStop {
  signal?: number | undefined;
  gracePeriod?: number | undefined;
  order?: 'parents-first' | 'together' | undefined;
  /** It stands for Node's `kill()`, which has no deadline. */
  awaitsLeader?: boolean;
  /** It stands for a terminal's hang-up: members that ignore SIGHUP are kept. */
  keepsNohup?: boolean;
}

/** Leftovers that were stopped before they had finished. */
export interface Cut {
  members: NativeMember[];
  /** They are filters, and idle. Otherwise they were at work. */
  leftInputUnread: boolean;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

/** With the size in pixels, where that is known. */
export type WindowSize = TerminalSize & { width?: number; height?: number };

export interface NativePolicy {
  stop: NativeStop;
  leftovers: 'stop' | 'keep-daemons' | 'keep' | 'release';
  /** How long leftovers are waited for, in place of what follows from the grace period. */
  longestLinger: number | undefined;
  /** `everyone`: the command is a launcher. */
  spare: { shared: boolean; daemons: boolean; programs: string[]; everyone?: boolean };
  resources: { memoryBytes?: number; processes?: number; cpuMs?: number } | undefined;
  keeperPath: string;
  label: string;
  hasLibuv: boolean;
}

/** Zero is no limit. A deadline begins the guard's own stop. */
export interface Deadlines {
  timeout: number;
  idleTimeout: number;
  /** The timeout counts from the start, and never fails that. */
  afterStart?: boolean;
  /** Otherwise they hold for as long as any member runs. */
  endWithLeader: boolean;
  /** The input comes from this event loop, which must then call `attendTree`. */
  fedByHost?: boolean;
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
  pseudoTerminal: TerminalSize | undefined;
  /** The keeper leads the session of that terminal, and the command is its foreground. */
  keeperLeadsSession: boolean;
  /** Output is taken while JavaScript is busy. Otherwise the command waits for its reader. */
  readsAhead: boolean;
  /** A shared terminal's modes and foreground are not restored after a stop. */
  leaveTerminal: boolean;
  /** Captured slots are socket pairs, as in Node. */
  captureSockets: boolean;
  useKeeper: boolean;
  mayFallBack: boolean;
  deadlines: Deadlines | undefined;
  watchesPeak: boolean;
}

export interface NativeStarted extends NativeProcessRef {
  executable: string;
  fileId: string;
  containment: 'tree' | 'group' | 'walk';
  /** By slot: a descriptor that the caller now owns, or on Windows a pipe's name. */
  pipes: (number | string | undefined)[];
  /** Of a pseudo-terminal on POSIX. The descriptor stays the tree's. */
  terminalMaster?: number;
  terminalName?: string;
}

export interface NativeUsage {
  cpuMs: number;
  peakMemoryBytes: number;
  memoryBytes: number;
  processes: number;
}

interface NativeMember {
  pid: number;
  name: string;
}

export interface NativeReport {
  stopped: NativeMember[];
  survivors: NativeMember[];
  spared?: NativeMember[];
  kept?: NativeMember[];
  forced: boolean;
  unverified?: string;
  exceeded?: 'memoryBytes' | 'processes' | 'cpuMs';
  reached?: number;
  cut?: Cut;
}

/**
 * `started` or `failed` comes first. `timedOut`, `exit` and `end` come at most once each. One event
 * may carry several, which then happened in that order.
 */
export interface NativeTreeEvent {
  started?: NativeStarted;
  /** With the syscall `'cancel'`, a stop or the timeout came before the command had started. */
  failed?: NativeFailure;
  /** Why the tree has no keeper, although one was wanted. */
  keeperFailure?: NativeFailure;
  /** `stopped`: a stop had begun, for whatever reason, before the leader exited. */
  exit?: { code?: number; signal?: number; stopped?: true };
  /** All but those that are kept have ended. */
  settled?: NativeReport;
  end?: NativeReport;
  /** With `exit`, `settled` and `end`, where it is known. */
  usage?: NativeUsage;
  /** Overwritten by the next event of any tree. */
  output?: Uint8Array;
  slot?: number;
  /** A captured slot whose last writer has closed it. */
  outputEnded?: number;
  /** All input so far has been written, or dropped because the child closed its end. */
  inputOpen?: boolean;
  /** The stop has already begun. */
  timedOut?: 'timeout' | 'idle-timeout';
  /** With `timedOut`: the limit that ran out, if `setTreeTimeout` gave it. */
  newTimeout?: number;
}

/**
 * - `foreground` returns the first event, and sends the rest to the listener.
 * - `background` starts on another thread, and sends all events to the listener.
 * - `blocking` returns the first event, and holds the rest for `awaitTreeEvent`.
 */
export type StartMode = 'foreground' | 'background' | 'blocking';

/** See `InputWaiter` in native/os/tree_streams.h. */
export interface InputWaiter extends NativeMember {
  isBlocked: boolean;
  readsKeys: boolean;
  isSecret: boolean;
}

export interface ObservedTree {
  id: number;
  label: string;
  /** If it is absent, it comes as an event. */
  started?: NativeStarted;
}

export interface TerminalModes {
  echoes: boolean;
  readsByLines: boolean;
}

/** The host's line to a relay. See native/os/tree_relay.h. */
export type RelayLink = { readonly __brand: 'RelayLink' };

/** Calls with the id of a tree that is over do nothing. Nothing here keeps the event loop alive. */
export interface TreeBinding {
  listenToTrees(listener: (id: number, event: NativeTreeEvent) => void): void;
  startTree(request: NativeTreeRequest, mode: StartMode): NativeTreeEvent & { id: number };
  adoptTree(request: NativeProcessRef & NativePolicy): NativeTreeEvent & { id: number };
  /** The pipes of the last start now belong to streams. */
  claimPipes(): void;
  /** The event is empty if `timeout` passes first. */
  awaitTreeEvent(id: number, timeout?: number): NativeTreeEvent | undefined;
  /** Turns a blocking tree into one whose events go to the listener. */
  streamTreeEvents(id: number): void;
  /** The live trees of other threads that it has not returned before. Their ends go to the listener. */
  observeOtherThreads(): ObservedTree[];
  stopTree(id: number, stop: NativeStop): void;
  killTree(id: number): void;
  releaseTree(id: number): void;
  /**
   * Before a release. The log gets `unwritten`, the output of the events that are still on their
   * way, and then all the rest. There is a link only if a relay has taken a log.
   */
  relayTreeOutput(
    id: number,
    keeperPath: string,
    log: number | undefined,
    unwritten: Uint8Array,
  ): { link: RelayLink } | NativeFailure | undefined;
  /** Whether the log has what was written before the first call. It never waits. */
  catchUpRelay(link: RelayLink): boolean | NativeFailure;
  signalTree(id: number, signal: number, leaderOnly: boolean): boolean;
  listTree(id: number): NativeRows | NativeFailure;
  writeTreeInput(id: number, bytes: Uint8Array): void;
  endTreeInput(id: number): void;
  /** Undefined before the start and after the end. */
  readTreeUsage(id: number): NativeUsage | NativeFailure | undefined;
  /** The event loop is turning. While it owes input and does not say so, the command is not idle. */
  attendTree(id: number, owesInput: boolean): void;
  /** The host has closed its end of this slot's pipe. */
  noteClosedOutput(id: number, slot: number): void;
  /** Drops further output. */
  muteTree(id: number): void;
  /** Holds events back, and so in the end blocks the command. */
  pauseTreeOutput(id: number, paused: boolean): void;
  resizeTree(id: number, size: WindowSize): NativeFailure | undefined;
  treeTerminalModes(id: number): TerminalModes | undefined;
  /** The process group that has the pseudo-terminal's foreground. */
  treeForeground(id: number): number | undefined;
  treeInputWaiter(id: number): InputWaiter | undefined;
  /** Each reply ends with NUL. */
  answerTerminal(id: number, replies: string): void;
  /** From now. Zero lifts it. */
  setTreeTimeout(id: number, ms: number): void;
  rearmReaper(signal: number): void;
  /** Stops the trees that have no keeper, and blocks for that for some seconds at most. */
  endUnkeptTrees(): void;
  /** Each word of the command ends with NUL, and the first is its program's base name. */
  isLauncher(command: string): boolean;
  /** The pid and start marker, as the wrapper takes them. */
  describeHost(pid: number): string[] | NativeFailure;
}
