import { startJob } from 'procguard';
import { expect } from 'vitest';
import { isAlive } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';

export const terminal = { columns: 80, rows: 24 };
export const PROMPT = 'prompt> ';
export const BASH = ['bash', ['--norc', '--noprofile', '-i']];
export const bashEnv = { ...process.env, PS1: PROMPT, HISTFILE: '', LC_ALL: 'C', TERM: 'xterm' };

export const sh = (script) => ['sh', ['-c', script]];
export const node = (script) => [process.execPath, ['-e', script]];

/** A job that is stopped when the test ends, and must then leave nothing. */
export function jobFor(context, [file, args], options) {
  const job = startJob(file, args, options);
  context.onTestFinished(async () => {
    const members = job.tree().map(({ pid }) => pid);
    await job.stop({ gracePeriod: 0 });
    expect(members.filter(isAlive)).toEqual([]);
  });
  return job;
}

/** Resolves with the match, and fails with the output if there is none. */
export async function printed(job, output, from = 0) {
  const { met, match } = await job.waitFor({ output, from, timeout: 50_000 });
  expect(met, `${output} in ${JSON.stringify(job.read(from).text.slice(-2000))}`).toBe('output');
  return match;
}

/** Types `keys`, and waits for `output` in what comes after them. */
export async function ask(job, keys, output) {
  const { cursor } = job;
  await job.write(keys);
  return printed(job, output, cursor);
}

export function needLinux(context, reason) {
  need(context, process.platform === 'linux', reason);
}
