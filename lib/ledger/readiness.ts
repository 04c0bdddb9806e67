import {
  checkFunction,
  checkMilliseconds,
  checkObject,
  ProcguardError,
  printable,
  quoted,
} from '../errors/index.js';
import type { ExitStatus } from '../guard/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { reasonOf } from './failures.js';
import { delay } from './pacing.js';
import type { Launch } from './types.js';

export const READY_TIMEOUT = 30_000;
const LONGEST_PAUSE = 100;

export function checkStartOptions(
  argument: string,
  { env, ready, readyTimeout }: { env?: unknown; ready?: unknown; readyTimeout?: unknown },
): void {
  if (env !== undefined) checkObject(`${argument}.env`, env);
  if (ready !== undefined) checkFunction(`${argument}.ready`, ready);
  if (readyTimeout !== undefined) checkMilliseconds(`${argument}.readyTimeout`, readyTimeout);
}

/** Resolves with why the process will never be ready, or with nothing once it is. */
export async function untilReady(
  identity: ProcessIdentity,
  ended: Promise<ExitStatus>,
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
      ended.then(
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

export function startFailed(file: string, failure: string): ProcguardError {
  const message = `${quoted(file)} did not start: ${failure}`;
  return new ProcguardError('ERR_PROCGUARD_START_FAILED', message);
}
