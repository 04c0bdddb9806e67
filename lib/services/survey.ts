import { ProcguardError } from '../errors/index.js';
import { readPidFile, reasonOf } from '../ledger/index.js';
import { listProcesses, protectedPids } from '../snapshot/index.js';
import type { Application } from './application.js';
import { type Candidate, type Rules, select, userOf } from './selection.js';
import type { Service, SkipReason, SweepReport } from './types.js';

export interface Survey extends Pick<SweepReport, 'skipped' | 'problems'> {
  recorded: Service[];
  unrecorded: Service[];
}

/** Sorts the running processes, and signals none. */
export async function survey(
  app: Application,
  kinds: ReadonlySet<string>,
  pids: readonly number[],
): Promise<Survey> {
  const { candidates, foreignPids, problems } = await readRecords(app);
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
  const unrecorded = [...table.values()]
    .filter(({ pid }) => !recorded.has(pid))
    .map((live) => select({ pid: live.pid }, live, rules))
    .filter((verdict) => typeof verdict !== 'string');
  const skipped = [...skips]
    .filter(([pid]) => !recorded.has(pid))
    .map(([pid, reason]) => ({ pid, reason }));
  return { recorded: [...recorded.values()], unrecorded, skipped, problems };
}

async function readRecords({ ledger, pidFiles }: Application) {
  const candidates: Candidate[] = [];
  const foreignPids = new Set<number>();
  const problems: string[] = [];
  for (const { status, ...record } of (await ledger?.list({ allOwners: true })) ?? []) {
    const { owner, identity } = record;
    if (owner === ledger?.owner) candidates.push({ pid: identity.pid, identity, record });
    else if (status === 'same') foreignPids.add(identity.pid);
  }
  for (const pidFile of pidFiles) {
    try {
      const contents = await readPidFile(pidFile);
      if (contents) candidates.push({ ...contents, pidFile });
    } catch (error) {
      problems.push(reasonOf(error));
    }
  }
  return { candidates, foreignPids, problems };
}
