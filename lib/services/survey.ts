import { ProcguardError } from '../errors/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { hasEnded, readPidFile, reasonOf, statusOf } from '../ledger/index.js';
import { listProcesses, protectedPids } from '../snapshot/index.js';
import type { Application } from './application.js';
import { type Candidate, type Rules, select, userOf } from './selection.js';
import type { Service, SkipReason, SweepReport } from './types.js';

export interface Survey extends Pick<SweepReport, 'skipped' | 'problems'> {
  recorded: Service[];
  unrecorded: Service[];
  /** What stays even if it descends from a recorded service. */
  spared: ProcessIdentity[];
}

/** Sorts the running processes, and signals none. */
export async function survey(
  app: Application,
  kinds: ReadonlySet<string>,
  pids: readonly number[],
): Promise<Survey> {
  const { candidates, inLedger, foreignPids, problems } = await readRecords(app);
  candidates.push(...pids.map((pid) => ({ pid })));
  const table = new Map((await listProcesses({ details: true })).map((one) => [one.pid, one]));
  const user = userOf(table.get(process.pid));
  if (user === undefined) {
    throw new ProcguardError('ERR_PROCGUARD_UNREADABLE', 'Cannot tell which user this is');
  }
  const rules: Rules = { app, kinds, user, protectedPids: protectedPids(), foreignPids };

  const recorded = new Map<number, Service>();
  const skips = new Map<number, SkipReason>();
  for (const candidate of candidates) {
    const { pid } = candidate;
    const verdict = select(candidate, table.get(pid), rules);
    if (typeof verdict !== 'string') recorded.set(pid, { ...verdict, ...recorded.get(pid) });
    else if (!skips.has(pid)) skips.set(pid, verdict);
  }
  const unrecorded: Service[] = [];
  const spared = inLedger.filter(({ pid }) => !recorded.has(pid));
  for (const live of table.values()) {
    if (recorded.has(live.pid)) continue;
    const verdict = select({ pid: live.pid }, live, rules);
    if (typeof verdict !== 'string') unrecorded.push(verdict);
    // Only its pid file may show that a process is a service of another kind.
    const isSpared =
      verdict === 'protected' || [verdict, skips.get(live.pid)].includes('other-kind');
    if (isSpared && live.identity) spared.push(live.identity);
  }
  const skipped = [...skips]
    .filter(([pid]) => !recorded.has(pid))
    .map(([pid, reason]) => ({ pid, reason }));
  return { recorded: [...recorded.values()], unrecorded, spared, skipped, problems };
}

async function readRecords({ ledger, pidFiles }: Application) {
  const candidates: Candidate[] = [];
  const inLedger: ProcessIdentity[] = [];
  const foreignPids = new Set<number>();
  const problems: string[] = [];
  for (const { status, job, ...record } of (await ledger?.list({ allOwners: true })) ?? []) {
    const { owner, identity } = record;
    if (!hasEnded(status)) inLedger.push(identity);
    const isUnseen = status === 'unknown';
    if (owner === ledger?.owner && !job)
      candidates.push({ pid: identity.pid, identity, record, isUnseen });
    else if (status === 'same') foreignPids.add(identity.pid);
  }
  for (const pidFile of pidFiles) {
    try {
      const contents = await readPidFile(pidFile);
      if (!contents) continue;
      const { identity } = contents;
      const isUnseen = identity !== undefined && statusOf({ identity }) === 'unknown';
      candidates.push({ ...contents, pidFile, isUnseen });
    } catch (error) {
      problems.push(reasonOf(error));
    }
  }
  return { candidates, inLedger, foreignPids, problems };
}
