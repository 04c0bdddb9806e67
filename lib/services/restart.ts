import { once } from 'node:events';
import { checkObject, invalidType } from '../errors/index.js';
import { type ProcessIdentity, sameProcess } from '../identity/index.js';
import {
  checkStartOptions,
  hasEnded,
  isAmong,
  type Launch,
  reasonOf,
  startFailed,
  statusOf,
  untilReady,
} from '../ledger/index.js';
import { existsSync } from '../runtime/index.js';
import { spawn } from '../spawn/index.js';
import { type Application, accepts, kindsNamed } from './application.js';
import { environmentOf } from './environment.js';
import { restartSummary } from './summary.js';
import { survey } from './survey.js';
import type { RestartOptions, RestartReport, Service, SweepReport } from './types.js';

export async function restart(
  app: Application,
  sweep: SweepReport,
  options: RestartOptions,
): Promise<RestartReport> {
  if (![sweep?.stopped, sweep?.survivors, sweep?.unrecorded].every(Array.isArray)) {
    throw invalidType('sweep', 'the report of stop()', sweep);
  }
  checkObject('options', options);
  checkStartOptions('options', options);
  const kinds = kindsNamed(app, 'restartable');
  const report: Omit<RestartReport, 'summary'> = { started: [], running: [], failures: [] };
  const successors = new Set<number>();

  for (const service of sweep.stopped.filter(({ kind }) => kinds.has(kind))) {
    const { kind } = service;
    try {
      const others = await newcomers(app, kind, sweep);
      const successor = others.find((one) => !successors.has(one.pid) && replaces(one, service));
      const { identity, started } =
        successor && !lacksHolders(successor, service)
          ? { identity: successor.identity, started: false }
          : await start(app, service, options);
      successors.add(identity.pid);
      report[started ? 'started' : 'running'].push({ kind, pid: identity.pid, identity });
    } catch (error) {
      report.failures.push({ kind, reason: reasonOf(error) });
    }
  }
  return { ...report, summary: restartSummary(report) };
}

/** Running services of a kind, less those that ran beside the stopped ones all along. */
async function newcomers(app: Application, kind: string, sweep: SweepReport): Promise<Service[]> {
  const { recorded, unrecorded } = await survey(app, new Set([kind]), []);
  const earlier = [...sweep.survivors, ...sweep.unrecorded];
  return [...recorded, ...unrecorded].filter(
    ({ identity }) => !earlier.some((one) => sameProcess(one.identity, identity)),
  );
}

function replaces(running: Service, stopped: Service): boolean {
  if (running.record && stopped.record) return running.record.name === stopped.record.name;
  if (running.pidFile && stopped.pidFile) return running.pidFile === stopped.pidFile;
  return accepts(stopped.args, running.args);
}

/** Whoever was quicker did not know the old holders. `ensure` attaches, and so adds them. */
function lacksHolders(successor: Service, stopped: Service): boolean {
  const present = successor.record?.holders;
  if (!present) return false;
  const missing = stopped.record?.holders?.filter((identity) => !isAmong(present, identity)) ?? [];
  return missing.some((identity) => !hasEnded(statusOf({ identity })));
}

async function start(
  { ledger }: Application,
  service: Service,
  { env, ready, readyTimeout }: RestartOptions,
): Promise<{ identity: ProcessIdentity; started: boolean }> {
  const { kind, command, cwd, record } = service;
  const [file, ...args] = command;
  if (file === undefined) {
    throw new Error(
      "a title has overwritten its arguments. Start it with the ledger's ensure, which records them",
    );
  }
  const launch: Launch = {
    file,
    args,
    // An upgrade may have taken the old directory away.
    cwd: cwd !== undefined && existsSync(cwd) ? cwd : undefined,
    env: env ?? environmentOf(service),
    ready: ready && ((starting) => ready({ ...starting, kind })),
    readyTimeout,
  };
  if (!ledger || !record) return { identity: await startUnrecorded(launch), started: true };
  const { name, tags, holders: holder, log } = record;
  const result = await ledger.ensure(name, { ...launch, tags, holder, log });
  return { identity: result.record.identity, started: result.action === 'started' };
}

/** It stays guarded until it is ready, so neither a failure nor our own death leaves it behind. */
async function startUnrecorded(launch: Launch): Promise<ProcessIdentity> {
  const { file, args = [], cwd, env } = launch;
  const child = spawn(file, args, { cwd, env, stdio: 'ignore' });
  await once(child, 'spawn');
  const identity = child.identity as ProcessIdentity;
  const failure = await untilReady(identity, child.exited, launch);
  if (failure) {
    await child.stop();
    throw startFailed(file, failure);
  }
  child.release();
  child.unref();
  return identity;
}
