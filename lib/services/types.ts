import type { ProcessIdentity } from '../identity/index.js';
import type { Ledger, LedgerRecord, LedgerStopOptions } from '../ledger/index.js';
import type { OptionalMethod } from '../runtime/index.js';

/**
 * Links are resolved. An `executable` that was deleted, replaced or set aside (`app.old.exe`) still
 * matches. One that was moved elsewhere matches if its identity was recorded, and one whose link has
 * changed if `ensure` started it by the declared path.
 *
 * A `script` matches when `node` or `bun` runs it as the main script, named in full. Node's own
 * options may come first. A relative path needs the working directory, so on macOS and Windows use
 * `ensure` or an absolute path.
 *
 * The command in a ledger record counts before the live arguments, which a title may have
 * overwritten. If only a title is known, nothing is restarted from it, and a script matches no kind.
 */
export type ServicesOptions = {
  /** A process is of the first kind whose rule accepts its arguments. */
  kinds: Record<string, ServiceKind>;
  ledger?: Ledger | undefined;
  pidFiles?: readonly string[] | undefined;
} & ({ executable: string } | { script: string });

export interface ServiceKind {
  /** The exact arguments after the executable or script, or a synchronous test of them. */
  args: readonly string[] | ((args: readonly string[]) => boolean);
  /** Default false. */
  restartable?: boolean | undefined;
}

export interface Service {
  kind: string;
  pid: number;
  identity: ProcessIdentity;
  /** The arguments after the executable or script. */
  args: string[];
  /** The command line that would start it again. Empty if a title has overwritten it. */
  command: string[];
  /** Known from `ensure`, or on Linux. A restart keeps it, if it still exists. */
  cwd?: string;
  record?: LedgerRecord;
  pidFile?: string;
  /**
   * It is restartable, but `restart` must be given `env`. An environment cannot be read on macOS and
   * Windows, nor if a title has overwritten it or it is not UTF-8.
   */
  needsEnv?: true;
}

/**
 * The first of these that applies:
 * - `'gone'`: it has ended.
 * - `'protected'`: it is the caller, an ancestor of it, or in its process group.
 * - `'other-owner'`: only another owner has recorded it.
 * - `'other-user'`: it is another user's, even if the caller is root.
 * - `'unreadable'`: its user, identity, arguments or script cannot be found. A process in another
 *   container or on another machine has this reason before any other.
 * - `'different-process'`: it is not the recorded one.
 * - `'other-program'`: it does not run the application, as `grep app` does not.
 * - `'not-a-service'`: no kind accepts its arguments.
 * - `'other-kind'`: its kind was not asked for.
 */
export type SkipReason =
  | 'gone'
  | 'protected'
  | 'other-owner'
  | 'other-user'
  | 'unreadable'
  | 'different-process'
  | 'other-program'
  | 'not-a-service'
  | 'other-kind';

export interface SweepOptions extends LedgerStopOptions {
  /** Default `'all'`. */
  kinds?: 'all' | 'restartable' | readonly string[] | undefined;
  /** Pids that the caller knows of, say from a health check. */
  pids?: readonly number[] | undefined;
  dryRun?: boolean | undefined;
}

export interface SweepReport {
  stopped: Service[];
  survivors: Service[];
  /** Whether any needed SIGKILL. */
  forced: boolean;
  /** Recorded pids that were not signalled. */
  skipped: { pid: number; reason: SkipReason }[];
  /** Services that nothing records. They were left alone. */
  unrecorded: (Service & { stopCommand: string })[];
  /** Pid files that could not be read, stops or removals that failed, and surviving descendants. */
  problems: string[];
  /** For people. Empty if no service was running. */
  summary: string;
}

export interface RestartOptions {
  /** By default each service gets the environment that it had, and never the caller's. */
  env?: NodeJS.ProcessEnv | undefined;
  /** As for `ensure`. */
  ready?: OptionalMethod<
    [starting: { kind: string; identity: ProcessIdentity; signal: AbortSignal }],
    boolean | Promise<boolean>
  >;
  readyTimeout?: number | undefined;
}

export interface RestartReport {
  started: Pick<Service, 'kind' | 'pid' | 'identity'>[];
  /** Those that something else had already brought back. */
  running: Pick<Service, 'kind' | 'pid' | 'identity'>[];
  failures: { kind: string; reason: string }[];
  /** For people. Empty if there was nothing to restart. */
  summary: string;
}

export interface Services {
  /**
   * Stops the recorded services, with their descendants. A descendant stays, with its own, if it is
   * protected, is a service of a kind that was not asked for, or has a ledger record that is skipped.
   */
  stop(options?: SweepOptions): Promise<SweepReport>;
  /**
   * Brings back the restartable services that `stop` reported. It skips one that is back already,
   * judging by record name, pid file or else arguments. A recorded service keeps its name, tags,
   * holders and log, and concurrent restarts start one copy of it. Old environments are kept in
   * memory, outside the report's fields, so a copy of the report lacks them.
   */
  restart(sweep: SweepReport, options?: RestartOptions): Promise<RestartReport>;
}
