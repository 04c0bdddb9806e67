import type { ProcguardError } from '../errors/index.js';
import type { Guard } from '../guard/index.js';
import type { RunOptions, RunResult } from '../run/index.js';
import type { Screen } from '../terminal/index.js';

export interface JobOptions extends Omit<RunOptions, 'input' | 'check' | 'truncation'> {
  /** Default `'utf8'`. */
  encoding?: BufferEncoding | undefined;
  /** How many of the newest bytes are kept. Default 16 MiB. */
  maxOutput?: number | undefined;
  /** Default true. Without it, `read` has the two streams only in the order of their arrival. */
  mergeOutput?: boolean | undefined;
  /** What becomes of descendants that outlive the leader. Default `'keep'`. */
  leftovers?: RunOptions['leftovers'];
  /**
   * A file to which all output is appended, synchronously. A new one is readable only by you.
   *
   * It may be a FIFO or `/dev/stdout`. A reader that is 4 MiB behind then holds back the command
   * and `result`, and one that takes nothing for 10 s is dropped, with a `logError`.
   */
  log?: string | undefined;
}

export interface JobConditions {
  /** The leader has exited. */
  exit?: true | undefined;
  /**
   * The output holds this, once the echo of your input is taken out, and escape sequences unless
   * the pattern names one. Moves of the cursor count as spaces and line ends, and `\n` also matches
   * `\r\n`. A line editor's echo is known by what it draws, so a line that Tab or the history has
   * changed counts as output.
   */
  output?: string | RegExp | undefined;
  /** The output has named an http or https address on this machine, whose port a member listens on. */
  url?: true | undefined;
  /**
   * A member listens on this TCP port, or on one that passes this test. If the test throws, the
   * wait rejects. `true` is any but a debugger's: 9229, or one that the process's flags or output
   * name. `NODE_OPTIONS` is read only on Linux.
   */
  port?: number | true | ((port: number) => boolean) | undefined;
  /** No output has come for this many milliseconds of the wait. */
  silence?: number | undefined;
  /**
   * A member is blocked reading the job's input. One that only polls it counts once it has printed
   * since the last `write()`, been quiet for half a second, and left a line unfinished or the
   * terminal raw.
   */
  prompt?: true | undefined;
  /**
   * The cursor from which the output counts. By default, that of the last `write()` for `output`,
   * and the start for `url`.
   */
  from?: number | undefined;
  /** Milliseconds. By default it waits without limit. */
  timeout?: number | undefined;
  /** Rejects the wait with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface JobPrompt {
  pid: number;
  name: string;
  /** It reads a line with the echo off, as for a password. */
  secret: boolean;
}

export interface JobWait {
  /** `'ended'` means that no condition can be met any more. */
  met: 'exit' | 'output' | 'url' | 'port' | 'silence' | 'prompt' | 'timeout' | 'ended';
  match?: string;
  /** The named groups of the RegExp that took part in the match. */
  groups?: Record<string, string>;
  url?: string;
  /** With `'port'` and `'url'`. */
  port?: number;
  prompt?: JobPrompt;
}

export interface JobReadOptions {
  /**
   * What a person would be left looking at: no escape sequences, and each line in its last state.
   * It looks back 64 KiB, so a line that began earlier and is then overwritten comes again without
   * its start. Use `screen()` for full-screen programs.
   */
  plain?: boolean | undefined;
  /** Keeps the head and the tail, with a line between them that counts the rest, within this length. */
  maxLength?: number | undefined;
}

export interface JobText {
  text: string;
  /** Pass it to the next `read`, to get only what is new. */
  cursor: number;
  /** Bytes before `text` that were no longer kept. */
  missedBytes: number;
}

export type JobScreen = Screen;

export interface JobResult extends RunResult {
  /** Why `log` did not get all output. */
  logError?: ProcguardError;
}

/** A command that the caller comes back to. Iterating yields its output from the start. */
export interface Job extends Guard, AsyncIterable<string> {
  /** The leader's. Undefined if it never started. */
  readonly pid: number | undefined;
  /** Both are null if the leader never started, or survived a stop. It never rejects. */
  readonly exited: Promise<{ code: number | null; signal: NodeJS.Signals | null }>;
  /** Resolves when the tree has ended. It never rejects. */
  readonly result: Promise<JobResult>;
  /** The end of the output so far. */
  readonly cursor: number;
  /**
   * Both streams since `cursor`, in the order written. It does not wait, consumes nothing, and
   * never cuts a character. A cursor past the end throws.
   */
  read(cursor?: number, options?: JobReadOptions): JobText;
  /**
   * What the terminal shows now, for a job with a `terminal` size. It holds at most 2 ** 21 cells,
   * and so fewer rows of a larger terminal.
   */
  screen(): Promise<JobScreen>;
  /**
   * Replaces `timeout` with this many milliseconds from now. `undefined` lifts it. It has no effect
   * once a stop has begun.
   */
  setTimeout(ms: number | undefined): void;
  /**
   * Resolves once the data is written. Rejects with `EPIPE` if the input is closed.
   *
   * On a terminal a line arrives whole, however long. Beyond about 4,000 bytes (1,000 on macOS) it
   * is handed over in pieces, and Backspace cannot reach into an earlier one. A program that turns
   * to single keys just then may find a Ctrl-D in the line.
   */
  write(data: string | Uint8Array): Promise<void>;
  /** Closes the input after all earlier writes. On a terminal, each reader then gets Ctrl-D. */
  endInput(): void;
  /** For a job with a `terminal` size. */
  resize(columns: number, rows: number): void;
  /** Resolves on the first condition that is met. It never stops the job. */
  waitFor(until: JobConditions): Promise<JobWait>;
}

/**
 * A job that outlives its host for a lease. Disposal and the host's end only detach from it, and
 * `release()` also lifts the lease.
 */
export interface LastingJob extends Job {
  readonly action: 'started' | 'attached';
  /** Lets go of the job, whose lease runs once no host is attached. */
  detach(): void;
}
