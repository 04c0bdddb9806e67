import type { ProcessIdentity } from '../identity/index.js';
import type { StopOptions, StopReport } from '../signal/index.js';
import type { ListeningPort, ProcessInfo } from '../snapshot/index.js';

/**
 * The guarantee in force. `'walk'` is the process and its visible descendants, which are looked for
 * at least twice a second. A `'tree'` becomes that if its report is `unverified`.
 *
 * Before Linux 6.9 and on macOS, an adopted group is followed only while a known member is in it,
 * since its id could be reused. The report is then `unverified`.
 */
export type Containment = 'tree' | 'group' | 'walk';

/** What a whole tree has used. */
export interface Usage {
  /** User and system time, with that of members that have exited. */
  cpuMs: number;
  /**
   * The most that the members had together. With no cap it is sampled every 50 ms at most, less
   * often in a large tree, and once a second in a resting one. A tree that is not sampled has the
   * peak of one exited process: on Linux the largest, on macOS the leader.
   *
   * Linux's record of that includes mapped files, so it counts only as far as the tree's page
   * faults bear it out. That misses huge pages, and takes a file that was written through a mapping
   * for memory. With no keeper the record starts at the host's own size, so a smaller command that
   * ends before the first sample has a peak of 0.
   */
  peakMemoryBytes: number;
  /** As of now. */
  memoryBytes: number;
  /** Alive now. */
  processes: number;
}

/** A hold on a process and all that it starts. Disposing of it starts `stop()`. */
export interface Guard extends AsyncDisposable, Disposable {
  /** The leader's. Undefined if it never started. */
  readonly identity: ProcessIdentity | undefined;
  readonly containment: Containment;
  readonly label: string | undefined;
  /**
   * Resolves when the tree is seen empty, its survivors are named, or it is released. Reading it
   * keeps the event loop alive, unless the child is `unref()`ed.
   */
  readonly ended: Promise<StopReport>;
  /** Sends `killSignal`, then SIGKILL after the grace period. A later call can only hasten that. */
  stop(options?: StopOptions): Promise<StopReport>;
  /** Sends a signal to every member but the spared. False if the tree has ended or is released. */
  signalTree(signal: NodeJS.Signals | number): boolean;
  /** The members that are alive now. */
  tree(): ProcessInfo[];
  /** The ports that the members listen on now. */
  ports(): Promise<ListeningPort[]>;
  /** What the tree has used so far, or in all once it has ended. */
  usage(): Promise<Usage>;
  /**
   * Disarms the guard: the tree may now outlive the host. Does nothing once a stop has begun.
   *
   * The output of a run, job or pty passes to a small process, which appends it to a job's `log`
   * and ends with the last writer. Where that cannot be done, you get a warning. A job's `read`
   * gets no more, its piped input is closed, and its terminal's queries go unanswered. A FIFO as
   * `log` must have its reader by then.
   */
  release(): void;
}
