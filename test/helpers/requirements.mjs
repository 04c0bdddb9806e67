import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isFullRun } from './tiers.mjs';

/** Skips the test, giving the reason, unless `present`. In the full run nothing may be absent. */
export function need(context, present, reason) {
  if (present) return;
  if (isFullRun) throw new Error(`The full run may not skip a test: ${reason}`);
  context.skip(reason);
}

export function needTwoUsers(context) {
  need(context, process.getuid() === 0, 'starting a process as another user needs root');
}

/** A test must name each program that is neither essential to Debian nor named in the README. */
export function needProgram(context, ...programs) {
  const missing = programs.filter((program) => !isOnPath(program));
  need(context, missing.length === 0, `not on PATH: ${missing.join(', ')}`);
}

function isOnPath(program) {
  return process.env.PATH.split(delimiter).some((directory) => {
    try {
      accessSync(join(directory, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
