import type { Job, JobOptions } from './types.js';

export type * from './types.js';

/**
 * Starts a command and returns at once, so that it can be read, answered and waited for later. A
 * command that cannot be started is in `result`: only misuse throws, and a log that cannot be opened.
 */
export function startJob(file: string, args?: readonly string[], options?: JobOptions): Job;
export function startJob(file: string, options: JobOptions): Job;
export function startJob(file: string, args?: unknown, options?: unknown): Job {
  return loadJobs().createJob(file, args, options);
}

/** The rest of this folder is a bundle of its own, which most programs never load. */
export function loadJobs(): typeof import('./lazy.js') {
  return require('./lazy.js');
}
