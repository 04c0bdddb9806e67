import { type Cut, Slot } from '../binding/index.js';
import type { Ending, Interruption } from '../capture/index.js';
import { isText, largestOutput, lastLine, type Outputs, oneLine } from '../output/index.js';
import type { Resources } from '../request/index.js';
import { nameProcesses, type StopReport } from '../signal/index.js';
import { diagnoseExit, isCommandLine } from '../start/index.js';
import type { RunPlan } from './plan.js';
import type { RunResult } from './types.js';

export function messageOf(thrown: unknown): string {
  const { inspect } = require('node:util') as typeof import('node:util');
  const message = (thrown as Error | null | undefined)?.message ?? thrown;
  return oneLine(typeof message === 'string' ? message : inspect(message));
}

/** Why a result is not `ok`. */
export function explain(
  plan: RunPlan,
  result: RunResult<string | Buffer>,
  { interruption, cut, guard }: Ending,
  outputs: Outputs,
): string {
  const abortedBy = interruption?.reason;
  const name = oneLine(plan.name);
  const { timeout, idleTimeout } = plan.options;
  switch (result.outcome) {
    case 'spawn-failed':
      return `${name} could not be started: ${startFailure(plan, result.error as Error)}`;
    case 'timeout':
      if (guard?.newTimeout)
        return `${name} timed out ${guard.newTimeout} ms after its timeout was moved`;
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
        return `${name} wrote too much, so its output was truncated by ${result.droppedBytes} bytes: ${cureOfTruncation(plan)}`;
      return `${name} exited with code ${result.exitCode}${causeOfExit(plan, result.exitCode, outputs)}`;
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

function cureOfTruncation({ maxOutput, encoding, options }: RunPlan): string {
  if (maxOutput === largestOutput(encoding)) return 'send it to a file with stdio';
  const mayWantExcerpt = options.truncation === undefined && isText(encoding);
  return `raise maxOutput from ${maxOutput}${mayWantExcerpt ? ", or set truncation: 'mark' for an excerpt" : ''}`;
}

function causeOfExit({ command, slots }: RunPlan, exitCode: number, outputs: Outputs): string {
  const complaint = outputs.lastLines(slots[2] === Slot.captured ? 'stderr' : 'stdout');
  const cause = diagnoseExit(command, exitCode, complaint) ?? lastLine(outputs.lastLines('stderr'));
  return cause ? `: ${cause}` : '';
}

function startFailure({ command }: RunPlan, { message, code }: NodeJS.ErrnoException): string {
  // Each part is shortened by itself, so that a long path does not push the cause out.
  const [failure, ...cause] = message.split(` ${code}: `);
  if (cause.length > 0) return `${oneLine(`${failure} ${code}`)}: ${oneLine(cause.join(' '))}`;
  const needsHint = code === 'ENOENT' && isCommandLine(command);
  return oneLine(message) + (needsHint ? ' (pass arguments as an array, or set shell: true)' : '');
}
