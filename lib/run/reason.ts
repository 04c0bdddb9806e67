import { type Cut, Slot } from '../binding/index.js';
import type { Ending, Interruption } from '../capture/index.js';
import type { Resources } from '../request/index.js';
import { nameProcesses, type StopReport } from '../signal/index.js';
import { diagnoseExit, isCommandLine } from '../start/index.js';
import type { RunPlan } from './plan.js';
import type { RunResult } from './types.js';

const LONGEST_PART = 200;
const LONGEST_END = 4000;

/** Fit for a log or a terminal: short, on one line, and with no control character. */
export function oneLine(text: string): string {
  const plain = text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ').trim();
  const characters = [...plain.slice(0, LONGEST_PART * 2 + 1)];
  return characters.length > LONGEST_PART
    ? `${characters.slice(0, LONGEST_PART).join('')}…`
    : plain;
}

export function messageOf(thrown: unknown): string {
  const { inspect } = require('node:util') as typeof import('node:util');
  const message = (thrown as Error | null | undefined)?.message ?? thrown;
  return oneLine(typeof message === 'string' ? message : inspect(message));
}

/** Why a result is not `ok`. */
export function explain(
  plan: RunPlan,
  result: RunResult<string | Buffer>,
  { interruption, cut }: Ending,
): string {
  const abortedBy = interruption?.reason;
  const name = oneLine(plan.name);
  const { timeout, idleTimeout } = plan.options;
  switch (result.outcome) {
    case 'spawn-failed':
      return `${name} could not be started: ${startFailure(plan, result.error as Error)}`;
    case 'timeout':
      return `${name} timed out after ${timeout} ms`;
    case 'idle-timeout':
      return `${name} wrote nothing for ${idleTimeout} ms`;
    case 'aborted':
      if (result.cleanup.exceeded) return `${name} was killed: ${excess(plan, result.cleanup)}`;
      return `${name} was aborted${abortedBy === undefined ? '' : `: ${messageOf(abortedBy)}`}`;
    case 'signaled':
      return `${name} was killed by ${result.signal}`;
    case 'exited':
      if (result.exitCode === null) return `${name} ended, and its exit status was lost`;
      if (result.exitCode === 0 && cut)
        return `${name} left ${describeCut(plan, cut, interruption?.by)}`;
      if (result.exitCode === 0)
        return `${name} wrote too much: its output was truncated by ${result.droppedBytes} bytes`;
      return `${name} exited with code ${result.exitCode}${causeOfExit(plan, result)}`;
  }
}

function describeCut(
  { settings }: RunPlan,
  { members, leftInputUnread }: Cut,
  by?: Interruption['by'],
): string {
  const who = oneLine(nameProcesses(members)) || 'a process';
  if (leftInputUnread) {
    return `${who} with input unread, so output is cut: have the command wait for its filters, or set leftovers: 'wait'`;
  }
  if (by === 'aborted') return `${who} at work, and the abort cut its output`;
  const limit =
    by === 'idle-timeout'
      ? 'idleTimeout'
      : by || settings.longestLinger
        ? 'timeout'
        : 'gracePeriod';
  return `${who} at work, so output is cut: raise ${limit}, or set leftovers: 'wait' or 'keep'`;
}

function excess({ settings }: RunPlan, { exceeded, reached }: StopReport): string {
  const cap = settings.resources?.[exceeded as keyof Resources];
  return `its tree reached ${reached}, over the cap of ${cap} in resources.${exceeded}`;
}

function causeOfExit({ command, slots }: RunPlan, result: RunResult<string | Buffer>): string {
  const { exitCode, stdout, stderr } = result;
  const complaint = endOf(slots[2] === Slot.captured ? stderr : stdout);
  const end = endOf(stderr);
  const cause =
    diagnoseExit(command, exitCode as number, complaint) ??
    oneLine(end.slice(end.lastIndexOf('\n') + 1));
  return cause ? `: ${cause}` : '';
}

function endOf(output: string | Buffer): string {
  const end = String(output.slice(-LONGEST_END)).trimEnd();
  return output.length > LONGEST_END ? end.replace(/^[\p{Cs}\ufffd]+/u, '') : end;
}

function startFailure({ command }: RunPlan, { message, code }: NodeJS.ErrnoException): string {
  // Each part is shortened by itself, so that a long path does not push the cause out.
  const [failure, ...cause] = message.split(` ${code}: `);
  if (cause.length > 0) return `${oneLine(`${failure} ${code}`)}: ${oneLine(cause.join(' '))}`;
  const needsHint = code === 'ENOENT' && isCommandLine(command);
  return oneLine(message) + (needsHint ? ' (pass arguments as an array, or set shell: true)' : '');
}
