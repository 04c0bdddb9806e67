import type { Readable } from 'node:stream';
import type { Cut } from '../binding/index.js';
import type { ExitStatus, TreeEvent, TreeGuard, Usage } from '../guard/index.js';
import type { StopReport } from '../signal/index.js';
import type { ChildPlan } from '../start/index.js';

export interface CapturePlan extends ChildPlan {
  /** Written to stdin, which then ends. Without it, a captured stdin stays open for `write`. */
  input?: string | Uint8Array | Readable | undefined;
  signal?: AbortSignal | undefined;
  /**
   * It settles at the leader's exit, at that and the close of every captured output, or at the
   * tree's end. After a stop, always at the end. Members that are kept are not waited for.
   */
  until: 'exit' | 'close' | 'end';
}

/** A file of the output, which a relay goes on with after a release. */
export interface RelayedLog {
  /** Undefined if it takes no more. */
  rest(): { descriptor: number; unwritten: Uint8Array } | undefined;
  /** The relay has that. `catchUp` says whether it has logged all so far, or why it could not. */
  leaveTo(catchUp: () => boolean | Error): void;
}

export interface CaptureSink {
  readonly log?: RelayedLog | undefined;
  /** The bytes are valid only during the call. If it throws, the command is aborted. */
  output(slot: number, bytes: Buffer): void;
  /** No more output comes. It may throw too. */
  flush?(): void;
  /** Sees each event, after `output` and before `settled`. */
  event?(event: TreeEvent): void;
  settled?(ending: Ending): void;
}

/** The first thing that began a stop from outside. */
export interface Interruption {
  by: 'timeout' | 'idle-timeout' | 'aborted';
  /** Only leftovers were still running. */
  afterExit: boolean;
  /** The abort's, or what broke the input. */
  reason?: unknown;
}

/** What became of a command. What that means is for each face to say. */
export interface Ending {
  /** Undefined if no start was attempted. */
  guard: TreeGuard | undefined;
  /** Why the command could not be started. */
  error: NodeJS.ErrnoException | undefined;
  /** Undefined if it never started, or survived a stop. */
  exit: ExitStatus | undefined;
  interruption: Interruption | undefined;
  report: StopReport;
  cut: Cut | undefined;
  usage: Usage | undefined;
  durationMs: number;
  /** What the sink threw. */
  thrown: [unknown] | undefined;
}
