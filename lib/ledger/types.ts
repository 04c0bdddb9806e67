import type { IdentityStatus, ProcessIdentity } from '../identity/index.js';
import type { JobOptions, LastingJob } from '../job/index.js';
import type { OptionalMethod } from '../runtime/index.js';
import type { StopOptions, StopReport } from '../signal/index.js';

export type LedgerOptions = {
  /**
   * Whose records these are, such as a project directory. Compared exactly. Like a record's name, it
   * is well-formed text of 1 to 32,768 UTF-16 units.
   */
  owner: string;
  /** Told of each record that cannot be used. The default is one process warning. */
  onProblem?: OptionalMethod<[problem: LedgerProblem], void>;
} & ({ app: string } | { dir: string });

export interface LedgerRecord {
  name: string;
  owner: string;
  identity: ProcessIdentity;
  /** The command line. Empty if it could not be read. */
  command: string[];
  tags: Record<string, string>;
  /** An ISO 8601 time, for people to read. Nothing is decided by it. */
  recordedAt: string;
  /** The processes that this one is kept for. Once all have ended, `prune` stops it. */
  holders?: ProcessIdentity[];
  /** The only one of `holders`. Absent if there are several. */
  holder?: ProcessIdentity;
  /** Opaque. Names the machine on which it was recorded, if that has an id. */
  machine?: string;
  /** The directory in which `ensure` started it. */
  cwd?: string;
  /** The file to which `ensure` sent its output. */
  log?: string;
  /** Holds the tree of a job, or of what `ensure` started. Its files are in `keepers/<id>`. */
  keeper?: { id: string; identity: ProcessIdentity };
  /** Only for a job: those of its options that a host needs in order to attach. */
  options?: Record<string, unknown>;
}

export interface JobState {
  state: 'running' | 'ended';
  /** Milliseconds, or Infinity. Absent while a host is attached. */
  leaseLeft?: number;
  /** Once it has ended. Both are null if the leader's status was lost. */
  exitCode?: number | null;
  signal?: NodeJS.Signals | null;
  /** It did not end by itself, so an `exitCode` of 0 is no success. Its `result` says why. */
  stopped?: true;
}

export interface ListedRecord extends LedgerRecord {
  /** With a `keeper`, it is that of the tree. */
  status: IdentityStatus;
  /** Only for a job. */
  job?: JobState;
}

export interface LastingJobOptions extends JobOptions {
  /** For how many milliseconds the job runs with no host attached. Default 60000. */
  lease?: number | undefined;
  tags?: Record<string, string> | undefined;
}

/** A file in the ledger that cannot be used. It is left as it is. */
export interface LedgerProblem {
  file: string;
  kind: 'damaged' | 'newer' | 'unreadable';
  reason: string;
}

export interface RecordOptions {
  tags?: Record<string, string> | undefined;
  /**
   * Joins the holders that the process has already. A program that attaches with procguard 0.2.0 is
   * not counted as one.
   */
  holder?: ProcessIdentity | readonly ProcessIdentity[] | undefined;
}

export interface Launch
  extends RecordOptions,
    Pick<JobOptions, 'timeout' | 'resources' | 'gracePeriod' | 'killSignal'> {
  file: string;
  args?: readonly string[] | undefined;
  cwd?: string | undefined;
  env?: NodeJS.ProcessEnv | undefined;
  /** The file to which output is appended. By default it is in the ledger's directory. */
  log?: string | undefined;
  /**
   * Called until it returns true, and never on attaching. An error that it throws means "not yet".
   * `signal` aborts when the wait is over.
   */
  ready?: OptionalMethod<
    [starting: { identity: ProcessIdentity; signal: AbortSignal }],
    boolean | Promise<boolean>
  >;
  /** How long `ready` may take to become true. Default 30000. */
  readyTimeout?: number | undefined;
}

export interface EnsureResult {
  action: 'attached' | 'started';
  record: LedgerRecord;
}

export interface LedgerStopOptions extends StopOptions {
  /** Whether descendants are stopped too. Default true. */
  tree?: boolean | undefined;
}

export interface PruneReport {
  /** Records whose process was gone. */
  dropped: LedgerRecord[];
  /** Records whose process ran on after its last holder. */
  stopped: LedgerRecord[];
  /** What could not be judged or done. Without a name, it was the prune as a whole. */
  failures: { name?: string; reason: string }[];
  problems: LedgerProblem[];
}

export interface Ledger {
  readonly owner: string;
  readonly dir: string;
  /**
   * Writes a record, replacing this owner's record of that name. It stores the command line, and not
   * the environment. The process stays the recorded one after an exec.
   */
  record(name: string, identity: ProcessIdentity, options?: RecordOptions): Promise<LedgerRecord>;
  /** Forgets a record and signals nobody. With `identity`, only if it still names that process. */
  remove(name: string, options?: { identity?: ProcessIdentity | undefined }): Promise<boolean>;
  /** The records, by owner and name, each with what has become of its process. */
  list(options?: { allOwners?: boolean | undefined }): Promise<ListedRecord[]>;
  /**
   * Attaches to the recorded process if any of its tree is alive. Otherwise starts and records it.
   * The new tree is stopped if the start fails, or if the caller dies before the record is written.
   * Attaching with no new holder writes nothing, so it works on a full disk.
   */
  ensure(name: string, launch: Launch): Promise<EnsureResult>;
  /** Starts a job that outlives this process for its lease, or attaches if it is running. */
  startJob(
    name: string,
    file: string,
    args?: readonly string[],
    options?: LastingJobOptions,
  ): Promise<LastingJob>;
  startJob(name: string, file: string, options: LastingJobOptions): Promise<LastingJob>;
  /** The job of that name, also if it has ended. Undefined if there is none. */
  attach(name: string): Promise<LastingJob | undefined>;
  /**
   * Stops the named process or job, or all of this owner's, and removes their records. A survivor
   * keeps its record, and an unknown name gives an empty report. A descendant that another owner has
   * recorded, or that has a keeper of its own, stays with its descendants. On a full disk it still
   * stops them, and rejects afterwards if it cannot take the lock.
   */
  stop(name?: string, options?: LedgerStopOptions): Promise<StopReport>;
  /**
   * Drops the records of processes that are gone, and of jobs that ended over a day ago. Stops those
   * whose holders have all ended, with any descendants that have no record of their own. A record
   * that is written meanwhile is never pruned. Only misuse rejects.
   */
  prune(options?: { dryRun?: boolean | undefined }): Promise<PruneReport>;
}
