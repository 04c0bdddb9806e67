import { sameProcess } from '../identity/index.js';
import { acrossExec } from '../ledger/index.js';
import type { ProcessInfo } from '../snapshot/index.js';
import { type Application, kindOf } from './application.js';
import { invocationsOf, type Recorded } from './program.js';
import type { Service, SkipReason } from './types.js';

/** A pid that the ledger, a pid file or the caller puts forward. */
export interface Candidate extends Recorded {
  pid: number;
  pidFile?: string;
  /** Its identity cannot be checked from here, so the pid may mean another process, or none. */
  isUnseen?: boolean;
}

export interface Rules {
  app: Application;
  kinds: ReadonlySet<string>;
  user: number | string;
  protectedPids: ReadonlySet<number>;
  /** Live processes that another owner has in the ledger. */
  foreignPids: ReadonlySet<number>;
}

/** The service that a candidate is, or the first rule that it fails. */
export function select(
  candidate: Candidate,
  live: ProcessInfo | undefined,
  rules: Rules,
): Service | SkipReason {
  const { pid, record, pidFile } = candidate;
  if (candidate.isUnseen) return 'unreadable';
  if (!live || live.state === 'zombie') return 'gone';
  if (rules.protectedPids.has(pid)) return 'protected';
  if (!record && rules.foreignPids.has(pid)) return 'other-owner';
  if (userOf(live) === undefined) return 'unreadable';
  if (userOf(live) !== rules.user) return 'other-user';
  const { identity, argv = [] } = live;
  if (!identity || (argv.length === 0 && !record)) return 'unreadable';
  if (candidate.identity && !sameProcess(acrossExec(candidate.identity), identity)) {
    return 'different-process';
  }
  const invocations = invocationsOf(rules.app, { identity, argv }, candidate);
  if (typeof invocations === 'string') return invocations;
  const [match] = invocations.flatMap((invocation) => {
    const kind = kindOf(rules.app, invocation.args);
    return kind === undefined ? [] : { kind, invocation };
  });
  if (!match) return 'not-a-service';
  const { kind, invocation } = match;
  if (!rules.kinds.has(kind)) return 'other-kind';
  return {
    kind,
    pid,
    identity,
    ...invocation,
    ...(record && { record }),
    ...(pidFile && { pidFile }),
  };
}

export function userOf(info: ProcessInfo | undefined): number | string | undefined {
  return info?.uid ?? info?.userSid;
}
