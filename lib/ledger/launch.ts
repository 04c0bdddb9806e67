import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import { type NativeTreeEvent, Slot } from '../binding/index.js';
import { checkObject, checkString, quoted } from '../errors/index.js';
import { toExitStatus } from '../guard/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { undecorated, wholeLines } from '../output/index.js';
import { warnOfIgnored } from '../request/index.js';
import { planRun, type RunFace, type RunPlan } from '../run/index.js';
import { spawnError } from '../start/index.js';
import { ledgerError } from './failures.js';
import { grantLease, guardOf, type Held, withNewSteward } from './held.js';
import { checkStartOptions, startFailed, untilReady } from './readiness.js';
import { copyStrings } from './store/index.js';
import type { Launch } from './types.js';

const ENSURE: RunFace = { name: 'ensure()', leftovers: 'keep' };
const QUOTED_LOG_BYTES = 1000;
const STEWARDS_STDERR = 2;

/** It has the directory and the environment of the call. */
export function planDaemon(launch: Launch): RunPlan {
  checkObject('launch', launch);
  checkString('launch.file', launch.file);
  const args = copyStrings('launch.args', launch.args ?? []);
  if (launch.cwd !== undefined) checkString('launch.cwd', launch.cwd);
  if (launch.log !== undefined) checkString('launch.log', launch.log);
  checkStartOptions('launch', launch);
  warnOfIgnored(launch, ['terminal', 'idleTimeout', 'spare', 'leftovers'], ENSURE.name);
  const { env, timeout = 0, resources, gracePeriod, killSignal } = launch;
  const terms = { timeout, resources, gracePeriod, killSignal, spare: { shared: false } };
  const plan = planRun(
    launch.file,
    args,
    { ...terms, env, cwd: resolve(launch.cwd ?? '.') },
    ENSURE,
  );
  return {
    ...plan,
    slots: [Slot.ignore, STEWARDS_STDERR, STEWARDS_STDERR],
    settings: { ...plan.settings, terminal: 'none' },
    deadlines: { timeout, idleTimeout: 0, endWithLeader: false },
    watchesPeak: false,
  };
}

/**
 * Starts a tree that is to outlive us. Its lease is zero until it is ready and `commit` has
 * succeeded, so neither a failure nor our own death on the way leaves it behind.
 */
export async function launchDaemon<T>(
  dir: string,
  plan: RunPlan,
  launch: Launch & { log: string },
  commit: (identity: ProcessIdentity, keeper: Held['keeper']) => Promise<T>,
): Promise<T> {
  const log = openLog(launch.log);
  const terms = { maxOutput: 0, log: '', isDaemon: true, stderr: log.descriptor };
  try {
    return await withNewSteward(dir, plan, terms, async (held) => {
      const heard: NativeTreeEvent = {};
      const { tree, guard } = guardOf(held.steward, (event) => Object.assign(heard, event));
      try {
        await tree.start(held);
        if (heard.failed) throw spawnError(heard.failed, plan);
        const { identity } = guard;
        if (!identity) throw startFailed(launch.file, 'lost its keeper as it started');
        const ended = guard.ended.then(() => toExitStatus(heard.exit ?? {}));
        const failure = await untilReady(identity, ended, launch);
        if (failure) throw startFailed(launch.file, failure + evidenceIn(log));
        const result = await commit(identity, held.keeper);
        grantLease(tree, Number.POSITIVE_INFINITY, launch.file);
        return result;
      } catch (error) {
        await guard.stop();
        throw error;
      } finally {
        tree.close();
      }
    });
  } finally {
    closeSync(log.descriptor);
  }
}

interface Log {
  path: string;
  descriptor: number;
  /** Where the output of this start begins. */
  start: number;
}

function openLog(path: string): Log {
  try {
    const descriptor = openSync(path, 'a+', 0o600);
    return { path, descriptor, start: fstatSync(descriptor).size };
  } catch (error) {
    throw ledgerError(`open the log ${path}`, error);
  }
}

function evidenceIn(log: Log): string {
  const output = lastOutput(log);
  return output && `. Its log, ${log.path}, ends: ${quoted(output)}`;
}

function lastOutput({ descriptor, start }: Log): string {
  const { size } = fstatSync(descriptor);
  if (size <= start) return '';
  const bytes = Buffer.alloc(Math.min(size - start, QUOTED_LOG_BYTES));
  const length = readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  const text = bytes.toString('utf8', 0, length);
  return undecorated(size - start > length ? wholeLines(text) : text).trim();
}
