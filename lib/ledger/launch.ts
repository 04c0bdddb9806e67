import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import {
  checkFunction,
  checkMilliseconds,
  checkObject,
  checkString,
  ProcguardError,
  printable,
  quoted,
} from '../errors/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { undecorated, wholeLines } from '../output/index.js';
import { type GuardedChild, spawn } from '../spawn/index.js';
import { ledgerError, reasonOf } from './failures.js';
import { delay } from './pacing.js';
import { copyStrings } from './store/index.js';
import type { Launch } from './types.js';

export const READY_TIMEOUT = 30_000;
const LONGEST_PAUSE = 100;
const QUOTED_LOG_BYTES = 1000;

export function checkLaunch(launch: Launch): void {
  checkObject('launch', launch);
  checkString('launch.file', launch.file);
  copyStrings('launch.args', launch.args ?? []);
  if (launch.cwd !== undefined) checkString('launch.cwd', launch.cwd);
  if (launch.log !== undefined) checkString('launch.log', launch.log);
  checkStartOptions('launch', launch);
}

export function checkStartOptions(
  argument: string,
  { env, ready, readyTimeout }: { env?: unknown; ready?: unknown; readyTimeout?: unknown },
): void {
  if (env !== undefined) checkObject(`${argument}.env`, env);
  if (ready !== undefined) checkFunction(`${argument}.ready`, ready);
  if (readyTimeout !== undefined) checkMilliseconds(`${argument}.readyTimeout`, readyTimeout);
}

/**
 * Starts a process that is to outlive us. It stays guarded until it is ready and `commit` has
 * succeeded, so neither a failure nor our own death on the way leaves it behind.
 */
export async function launchDaemon<T>(
  launch: Launch,
  commit: (identity: ProcessIdentity) => Promise<T>,
): Promise<T> {
  const { file, args = [], cwd, env } = launch;
  const log = launch.log === undefined ? undefined : openLog(launch.log);
  const output = log?.descriptor ?? 'ignore';
  try {
    const child = spawn(file, args, { cwd, env, stdio: ['ignore', output, output] });
    await once(child, 'spawn');
    try {
      const identity = child.identity as ProcessIdentity;
      const failure = await untilReady(child, identity, launch);
      if (failure) throw startFailed(file, failure, log);
      const result = await commit(identity);
      child.release();
      child.unref();
      return result;
    } catch (error) {
      await child.stop();
      throw error;
    }
  } finally {
    if (log) closeSync(log.descriptor);
  }
}

/** Resolves with why the process will never be ready, or with nothing once it is. */
async function untilReady(
  child: GuardedChild,
  identity: ProcessIdentity,
  { ready, readyTimeout = READY_TIMEOUT }: Launch,
): Promise<string | undefined> {
  if (!ready) return undefined;
  const over = new AbortController();
  const { signal } = over;
  let lastAnswer = '';
  const poll = async () => {
    for (let pause = 5; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
      try {
        if (await ready({ identity, signal })) return undefined;
        lastAnswer = '';
      } catch (error) {
        lastAnswer = ` (the check said: ${printable(reasonOf(error))})`;
      }
      await delay(pause, signal);
    }
  };
  try {
    return await Promise.race([
      poll(),
      child.exited.then(
        (exit) => `it ended with ${exit.signal ?? `exit code ${exit.code}`} before it was ready`,
      ),
      delay(readyTimeout, signal).then(
        () => `it was not ready within ${readyTimeout} ms${lastAnswer}`,
      ),
    ]);
  } finally {
    over.abort();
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

function startFailed(file: string, failure: string, log: Log | undefined): ProcguardError {
  const output = log && lastOutput(log);
  const evidence = output ? `. Its log, ${log.path}, ends: ${quoted(output)}` : '';
  const message = `${quoted(file)} did not start: ${failure}${evidence}`;
  return new ProcguardError('ERR_PROCGUARD_START_FAILED', message);
}

function lastOutput({ descriptor, start }: Log): string {
  const { size } = fstatSync(descriptor);
  if (size <= start) return '';
  const bytes = Buffer.alloc(Math.min(size - start, QUOTED_LOG_BYTES));
  const length = readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
  const text = bytes.toString('utf8', 0, length);
  return undecorated(size - start > length ? wholeLines(text) : text).trim();
}
