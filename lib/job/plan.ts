import { checkString, invalidValue } from '../errors/index.js';
import {
  planRun,
  type RunFace,
  type RunOptions,
  type RunPlan,
  splitRunArguments,
} from '../run/index.js';
import type { JobOptions } from './types.js';

const JOB: RunFace = {
  name: 'startJob()',
  leftovers: 'keep',
  makesTerminals: true,
  keepsInputOpen: true,
};

const NOT_FOR_JOBS = {
  input: 'call write()',
  check: 'look at result.ok',
  truncation: 'the newest output is kept',
} as const;

export function planJob(
  file: string,
  second: unknown,
  third: unknown,
): RunPlan & { options: JobOptions } {
  const { args, options } = splitRunArguments<JobOptions & RunOptions>(file, second, third);
  for (const [name, instead] of Object.entries(NOT_FOR_JOBS)) {
    const value = options[name as keyof typeof NOT_FOR_JOBS];
    if (value !== undefined)
      throw invalidValue(`options.${name}`, `is not for a job: ${instead}`, value);
  }
  if (options.log !== undefined) checkString('options.log', options.log);
  // A stderr that was sent elsewhere stays there.
  options.mergeOutput ??= options.stdio === undefined || areBothPiped(options.stdio);
  options.truncation = 'mark';
  const plan = planRun(file, args, options, JOB);
  const deadlines = plan.deadlines && { ...plan.deadlines, endWithLeader: false };
  return { ...plan, options, deadlines, until: 'end' };
}

function areBothPiped(stdio: NonNullable<JobOptions['stdio']>): boolean {
  const entries = Array.isArray(stdio) ? [stdio[1], stdio[2]] : [stdio];
  return entries.every((entry) => (entry ?? 'pipe') === 'pipe' || entry === 'overlapped');
}
