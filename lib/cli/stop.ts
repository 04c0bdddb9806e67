import { Detail, type ProcessRow, readRows } from '../binding/index.js';
import { identify, type ProcessIdentity } from '../identity/index.js';
import {
  Kinship,
  mergeReports,
  type StopOrder,
  type StopReport,
  stopTargets,
  verifyTarget,
} from '../signal/index.js';
import { type Outcome, sentence } from './output.js';

export interface StopFlags {
  tree?: boolean;
  grace?: number;
  stopOrder?: StopOrder;
  dryRun?: boolean;
}

export async function stop(pid: number, flags: StopFlags): Promise<Outcome> {
  const identity = identify(pid, { followExec: true });
  if (!identity) throw new Error(`No process has PID ${pid}`);
  return stopAll([identity], flags);
}

/** If one of them is refused, none is signalled. */
export async function stopAll(identities: ProcessIdentity[], flags: StopFlags) {
  const { tree = false, grace: gracePeriod, stopOrder, dryRun } = flags;
  const targets = identities.map(verifyTarget);
  const roots = targets.flatMap((target) => ('stopped' in target ? [] : [target]));
  const unreached = targets.flatMap((target) => ('stopped' in target ? [target] : []));
  const report = await (dryRun || roots.length === 0
    ? rehearse(roots, tree)
    : stopTargets(roots, { tree }, { gracePeriod, stopOrder }));
  return stopOutcome(mergeReports([report, ...unreached]), dryRun);
}

async function rehearse(roots: ProcessRow[], tree: boolean): Promise<StopReport> {
  const reached = [...roots];
  if (tree) {
    const kinship = new Kinship(await readRows(Detail.basic));
    reached.push(...roots.flatMap((root) => kinship.othersInSession(root, new Map())));
    reached.push(...(await Promise.all(reached.map((one) => readRows(Detail.basic, one)))).flat());
  }
  const live = reached.filter(({ state }) => state !== 'zombie');
  return { stopped: live.map(({ pid, name }) => ({ pid, name })), survivors: [], forced: false };
}

export function stopOutcome(report: StopReport, dryRun = false): Outcome & { data: StopReport } {
  const { stopped, survivors, forced, unverified } = report;
  const done = forced ? 'Stopped, with SIGKILL' : 'Stopped';
  return {
    data: report,
    lines: [
      ...sentence(dryRun ? 'Would stop' : done, stopped),
      ...sentence('Still running', survivors).map((text) => ({ text, colour: 'red' as const })),
    ],
    complaints: unverified ? [unverified] : [],
    failed: survivors.length > 0,
  };
}
