import type { ProcessIdentity } from '../identity/index.js';
import type { Ledger, LedgerRecord, LedgerStopOptions } from '../ledger/index.js';
import type { OptionalMethod } from '../runtime/index.js';

export type ServicesOptions = {
  /** A process is of the first kind whose rule accepts its arguments. */
  kinds: Record<string, ServiceKind>;
  ledger?: Ledger | undefined;
  pidFiles?: readonly string[] | undefined;
} & ({ executable: string } | { script: string });

export interface ServiceKind {
  /** The exact arguments after the executable or script, or a test of them. */
  args: readonly string[] | ((args: readonly string[]) => boolean);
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
  cwd?: string;
  record?: LedgerRecord;
  pidFile?: string;
  /** It is restartable, but its environment could not be read: `restart` must be given `env`. */
  needsEnv?: true;
}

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
  /** Stops the recorded services, with their descendants. */
  stop(options?: SweepOptions): Promise<SweepReport>;
  /** Brings back the restartable services that a sweep stopped. */
  restart(sweep: SweepReport, options?: RestartOptions): Promise<RestartReport>;
}
