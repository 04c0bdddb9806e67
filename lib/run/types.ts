import type { SpawnOptions } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { TerminalSize } from '../binding/index.js';
import type { Guard, Usage } from '../guard/index.js';
import type { Omission, OutputStream } from '../output/index.js';
import type { GuardOptions } from '../request/index.js';
import type { OptionalMethod } from '../runtime/index.js';
import type { StopReport } from '../signal/index.js';

export interface RunOptions
  extends Omit<SpawnOptions, 'timeout' | 'signal' | 'serialization'>,
    Omit<GuardOptions, 'leftovers' | 'terminal'> {
  /**
   * The command's stdin, which is otherwise empty. A command that does not read it is no error: a
   * stream is then left paused, and its later errors are not thrown. A stream that fails earlier
   * aborts the command.
   */
  input?: string | Uint8Array | Readable | undefined;
  /**
   * Milliseconds until the stop begins. 0 is no limit. The clock pauses while a blocked or
   * suspended host leaves an output pipe at least half full. Such a pause is measured to an eighth
   * of the timeout.
   */
  timeout?: number | undefined;
  /** The same, counted from the last captured output. */
  idleTimeout?: number | undefined;
  signal?: AbortSignal | undefined;
  /** Default `'utf8'`. */
  encoding?: BufferEncoding | 'buffer' | undefined;
  /**
   * Bytes kept of each stream, half from its head and half from its tail, in whole characters.
   * Default 16 MiB. `Infinity` keeps what a string or Buffer can hold.
   */
  maxOutput?: number | undefined;
  /**
   * Past `maxOutput`, `'fail'` makes the result not `ok`, and `'mark'` accepts the excerpt. The
   * default is `'mark'` if a finite `maxOutput` is given for text, and otherwise `'fail'`.
   */
  truncation?: 'mark' | 'fail' | undefined;
  /** Puts stderr into `stdout`, in the order written. */
  mergeOutput?: boolean | undefined;
  /**
   * `stdout` and `stderr` are what a person would be left looking at: no escape sequences, and each
   * line in its last state. `maxOutput`, `droppedBytes` and `omitted` then count that text.
   *
   * On pipes, output can overwrite the last 256 lines, and a line wraps after 4,096 columns. Where
   * moves of the cursor would make the text more than five times as long as the output, each gives
   * one space or line end.
   */
  plain?: boolean | undefined;
  /** Gets all output as it arrives, whatever `maxOutput` and `plain` keep. */
  onOutput?: OptionalMethod<[chunk: string, stream: OutputStream], void>;
  /**
   * As for `spawn`, or the size of a new pseudo-terminal. All its output is then `stdout`. Unless
   * you give an `env` other than `process.env`, the variables that describe the host's terminal,
   * such as `TMUX`, are left out.
   *
   * A reply to a query is dropped if its program does not turn to reading keys within a second, so
   * that it is not taken for typing.
   */
  terminal?: GuardOptions['terminal'] | TerminalSize;
  /** What becomes of descendants that outlive the leader. Default `'keep-daemons'`. */
  leftovers?: GuardOptions['leftovers'] | 'wait';
  /** Turns a result that is not `ok` into a `ProcguardError`, which has it as `result`. */
  check?: boolean | undefined;
}

export interface RunResult<Output extends string | Buffer = string> {
  /** The command exited by itself with code 0, and no work or output was lost unasked. */
  ok: boolean;
  outcome: 'exited' | 'signaled' | 'timeout' | 'idle-timeout' | 'aborted' | 'spawn-failed';
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  stdout: Output;
  stderr: Output;
  /** Left out between head and tail, over both streams. */
  droppedBytes: number;
  /** Where in `stdout` and `stderr` they are missing. Absent if none are. */
  omitted?: { stdout?: Omission; stderr?: Omission };
  /** A process that outlived the command was stopped at work, or with input unread. */
  outputCut?: true;
  durationMs: number;
  /** Of the whole tree. Absent if the command never started, or without the addon. */
  usage?: Usage;
  /** One line, whenever `ok` is false. */
  reason?: string;
  /** With `'spawn-failed'`. */
  error?: NodeJS.ErrnoException;
  /** Who had to be stopped. */
  cleanup: StopReport;
  /** With `cleanup.kept`, or `leftovers: 'keep'`: the hold on what is still running. */
  guard?: Guard;
}

declare module '../errors/index.js' {
  interface ProcguardError {
    /** With the code `ERR_PROCGUARD_COMMAND_FAILED`. */
    readonly result?: RunResult<string | Buffer>;
  }
}

export type RunPromise<Output extends string | Buffer = string> = Promise<RunResult<Output>> & {
  /**
   * A handle on the command while it runs, or undefined if it never started. It never rejects. The
   * command has your user, umask, limits and directory as they were at the call.
   */
  started: Promise<Guard | undefined>;
};

export type WithText = RunOptions & { encoding?: BufferEncoding | undefined };
export type WithBytes = RunOptions & { encoding: 'buffer' };
