import { checkBoolean, checkPid, invalidType } from '../errors/index.js';
import { hasEnded, reasonOf, Stopper, statusOf, toTarget } from '../ledger/index.js';
import { checkStopOptions, emptyReport, nameProcesses } from '../signal/index.js';
import { descendants } from '../snapshot/index.js';
import { type Application, kindsNamed } from './application.js';
import { rememberEnvironment } from './environment.js';
import { stopCommand, sweepSummary } from './summary.js';
import { type Survey, survey } from './survey.js';
import type { Service, SweepOptions, SweepReport } from './types.js';

export async function sweep(app: Application, options: SweepOptions): Promise<SweepReport> {
  checkStopOptions(options);
  const { kinds, pids = [], dryRun = false, tree = true } = options;
  checkBoolean('options.dryRun', dryRun);
  checkBoolean('options.tree', tree);
  if (!Array.isArray(pids)) throw invalidType('options.pids', 'an array of pids', pids);
  for (const [index, pid] of pids.entries()) checkPid(`options.pids[${index}]`, pid);

  const found = await survey(app, kindsNamed(app, kinds), pids);
  const { recorded, problems } = found;
  const restartable = kindsNamed(app, 'restartable');
  for (const service of recorded) {
    if (restartable.has(service.kind) && !rememberEnvironment(service)) service.needsEnv = true;
  }

  const targets = recorded.map(({ kind, identity, record }) => ({
    ...(record && app.ledger && toTarget(app.ledger.dir, record)),
    name: kind,
    identity,
  }));
  const outcome = dryRun
    ? { ...emptyReport(), stopped: tree ? await descendantsInReach(found) : [] }
    : await new Stopper(async () => found.spared, options).stop(targets);
  const gone = await Promise.all(
    recorded.map((one) => dryRun || forgetIfEnded(app, one, problems)),
  );

  const ended = new Set(outcome.stopped.map(({ pid }) => pid));
  const isLeft = ({ pid }: { pid: number }) => !ended.has(pid);
  const strays = outcome.survivors.filter(({ pid }) => !recorded.some((one) => one.pid === pid));
  if (strays.length > 0) problems.push(`Still running: ${nameProcesses(strays)}`);
  if (outcome.unverified) problems.push(outcome.unverified);
  const report = {
    stopped: recorded.filter((_, index) => gone[index]),
    survivors: recorded.filter((_, index) => !gone[index]),
    forced: outcome.forced,
    skipped: found.skipped.filter(isLeft),
    unrecorded: found.unrecorded
      .filter(isLeft)
      .map((one) => ({ ...one, stopCommand: stopCommand([one.pid]) })),
    problems,
  };
  return { ...report, summary: sweepSummary(report, strays, dryRun) };
}

async function descendantsInReach({ recorded, spared }: Survey) {
  const sparedPids = new Set(spared.map(({ pid }) => pid));
  const families = recorded.map(async ({ pid, identity }) => {
    const reached = new Set([pid]);
    // Parents come first.
    return (await descendants(identity)).filter(
      (one) => reached.has(one.ppid) && !sparedPids.has(one.pid) && reached.add(one.pid),
    );
  });
  return (await Promise.all(families)).flat();
}

/** Resolves with whether it has ended. */
async function forgetIfEnded({ ledger }: Application, service: Service, problems: string[]) {
  const { identity, record } = service;
  if (!hasEnded(statusOf({ identity }))) return false;
  if (!record) return true;
  await ledger?.remove(record.name, { identity }).catch((error) => problems.push(reasonOf(error)));
  return true;
}
