// `procguard run` where Node has to stay: on Windows, and where the binaries cannot run.
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Cut } from '../binding/index.js';
import { identify } from '../identity/index.js';
import { reasonOf } from '../ledger/index.js';
import type { GuardSettings } from '../request/index.js';
import { nameProcesses, type StopReport, signalNumber, waitForExit } from '../signal/index.js';
import { type GuardedChild, guardOf, spawn } from '../spawn/index.js';
import { currentParent } from './callers.js';
import { complain } from './output.js';
import { formatBytes } from './values.js';

export interface RunPlan {
  command: string[];
  settings: GuardSettings;
  /** Zero is none. */
  timeout: number;
  quiet: boolean;
  parent: number;
  /** See `findCaller`. */
  caller: number | undefined;
}

// As in timeout(1).
const TIMED_OUT = 124;
export const OWN_FAILURE = 125;
const CANNOT_EXECUTE = 126;
const NOT_FOUND = 127;

const FORWARDED = ['SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const FROM_KEYBOARD = ['SIGINT', 'SIGQUIT'] as const;
const PARENT_POLL = 250;

export async function runInNode(plan: RunPlan): Promise<never> {
  const child = await start(plan);
  const say = plan.quiet ? () => {} : complain;
  let stoppedFor: 'timeout' | 'caller' | undefined;
  const stop = (cause: typeof stoppedFor) => {
    stoppedFor ??= cause;
    void child.stop();
  };
  if (plan.timeout > 0) {
    const timer = setTimeout(() => {
      say(`Timed out after ${plan.timeout} ms: stopping the command`);
      stop('timeout');
    }, plan.timeout);
    child.once('exit', () => clearTimeout(timer));
  }
  void callerGone(plan).then(() => stop('caller'));

  const report = await child.ended;
  const { stopped, survivors, exceeded } = report;
  if (exceeded) say(`Killed the command's tree at ${describeExcess(report, plan.settings)}`);
  else if (!stoppedFor && !child.killed && stopped.length > 0) {
    say(`Stopped what the command left running: ${nameProcesses(stopped)}`);
  }
  const cut = guardOf(child).cut;
  if (cut) say(describeCut(cut));
  if (survivors.length > 0) complain(`Could not stop ${nameProcesses(survivors)}`);
  if (stoppedFor === 'timeout') process.exit(TIMED_OUT);
  if (survivors.some(({ pid }) => pid === child.pid)) process.exit(OWN_FAILURE);
  const { code, signal } = await child.exited;
  if (cut && code === 0) process.exit(OWN_FAILURE);
  return signal ? dieOf(signal) : process.exit(code ?? OWN_FAILURE);
}

async function start({ command: [file = '', ...args], settings }: RunPlan): Promise<GuardedChild> {
  const onTerminal = settings.terminal === 'inherit';
  let child: GuardedChild | undefined;
  for (const signal of FORWARDED) process.on(signal, () => child?.kill(signal));
  // A terminal sends these to the command itself, which should not get them twice.
  for (const signal of FROM_KEYBOARD) process.on(signal, () => onTerminal || child?.kill(signal));
  try {
    child = spawn(file, args, { ...settings, stdio: 'inherit' });
    await once(child, 'spawn');
    return child;
  } catch (error) {
    failToStart(file, error as NodeJS.ErrnoException);
  }
}

function failToStart(file: string, error: NodeJS.ErrnoException): never {
  const missing = error.code === 'ENOENT';
  // A longer message names a cause, such as a missing interpreter.
  const isPlain = missing && error.message.endsWith('ENOENT');
  complain(`Cannot run ${file}: ${isPlain ? 'command not found' : reasonOf(error)}`);
  if (missing) process.exit(NOT_FOUND);
  process.exit(error.syscall?.startsWith('spawn') ? CANNOT_EXECUTE : OWN_FAILURE);
}

function describeCut({ members, leftInputUnread }: Cut): string {
  const how = leftInputUnread
    ? 'with input unread. Have the command wait for its filters'
    : 'at work. Raise the grace period, or have the command wait';
  return `Output was cut: stopped ${nameProcesses(members) || 'a process'} ${how}`;
}

function describeExcess(
  { exceeded, reached = 0 }: StopReport,
  { resources }: GuardSettings,
): string {
  const cap = (exceeded && resources?.[exceeded]) ?? 0;
  if (exceeded === 'processes') return `${reached} processes, over its cap of ${cap}`;
  if (exceeded === 'cpuMs') return `${reached} ms of CPU time, over its cap of ${cap} ms`;
  return `${formatBytes(reached)} of memory, over its cap of ${formatBytes(cap)}`;
}

async function callerGone({ parent, caller = parent }: RunPlan): Promise<void> {
  try {
    const watched = [parent, caller].map((pid) => identify(pid, { followExec: true }));
    if (currentParent() !== parent) return;
    await Promise.race(watched.map((identity) => identity && waitForExit(identity)));
  } catch {
    // A parent that is another user's, or outside this container, shows its end by our adoption.
    while (currentParent() === parent) await delay(PARENT_POLL);
  }
}

function dieOf(signal: NodeJS.Signals): never {
  const number = signalNumber(signal);
  if (process.platform !== 'win32') {
    // Taking away the last listener restores the default action, also where Node had its own.
    if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal);
    process.kill(process.pid, number);
  }
  // PID 1 cannot die of a signal of its own.
  process.exit(128 + number);
}
