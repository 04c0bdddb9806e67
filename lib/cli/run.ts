import { once } from 'node:events';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { identify } from '../identity/index.js';
import { reasonOf } from '../ledger/index.js';
import { waitForExit } from '../signal/index.js';
import { type GuardedChild, spawn } from '../spawn/index.js';
import { complain } from './output.js';

// As in timeout(1).
const TIMED_OUT = 124;
export const OWN_FAILURE = 125;
const CANNOT_EXECUTE = 126;
const NOT_FOUND = 127;

const FORWARDED = ['SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const FROM_KEYBOARD = ['SIGINT', 'SIGQUIT'] as const;
const PARENT_POLL = 250;

const firstParent = process.ppid;

/** Never touches `process.stdout` while the command runs: that would make a pipe non-blocking. */
export async function runCommand(
  [file = '', ...args]: string[],
  { timeout, grace }: { timeout?: number; grace?: number },
): Promise<never> {
  const onTerminal = [0, 1, 2].some(isatty);
  let child: GuardedChild;
  for (const signal of FORWARDED) process.on(signal, () => child?.kill(signal));
  // A terminal sends these to the command itself, which should not get them twice.
  for (const signal of FROM_KEYBOARD) process.on(signal, () => onTerminal || child?.kill(signal));
  try {
    child = spawn(file, args, {
      stdio: 'inherit',
      terminal: onTerminal ? 'inherit' : 'none',
      leftovers: 'stop',
      gracePeriod: grace,
    });
    await once(child, 'spawn');
  } catch (error) {
    failToStart(file, error as NodeJS.ErrnoException);
  }

  let timedOut = false;
  const timer = timeout
    ? setTimeout(() => {
        timedOut = true;
        child.stop();
      }, timeout)
    : undefined;
  parentGone().then(() => child.stop());
  const { code, signal } = await child.exited;
  clearTimeout(timer);
  const { survivors } = await child.ended;
  for (const { pid, name } of survivors) complain(`Could not stop ${name} (PID ${pid})`);
  if (timedOut) process.exit(TIMED_OUT);
  return signal ? dieOf(signal) : process.exit(code ?? OWN_FAILURE);
}

function failToStart(file: string, error: NodeJS.ErrnoException): never {
  const missing = error.code === 'ENOENT';
  complain(`Cannot run ${file}: ${missing ? 'command not found' : reasonOf(error)}`);
  if (missing) process.exit(NOT_FOUND);
  process.exit(error.syscall?.startsWith('spawn') ? CANNOT_EXECUTE : OWN_FAILURE);
}

async function parentGone(): Promise<void> {
  try {
    const parent = identify(firstParent, { followExec: true });
    if (parent && process.ppid === firstParent) await waitForExit(parent);
  } catch {
    // A parent that is another user's, or outside this container, shows its end by our adoption.
    while (process.ppid === firstParent) await new Promise((wake) => setTimeout(wake, PARENT_POLL));
  }
}

function dieOf(signal: NodeJS.Signals): never {
  if (process.platform !== 'win32') {
    // Taking away the last listener restores the default action, also where Node had its own.
    if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  // PID 1 cannot die of a signal of its own.
  process.exit(128 + (constants.signals[signal] ?? 0));
}
