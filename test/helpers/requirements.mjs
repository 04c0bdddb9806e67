import { spawnSync } from 'node:child_process';

/** Skips the test, giving the reason, unless `present`. Under CI=true nothing may be absent. */
export function need(context, present, reason) {
  if (present) return;
  if (process.env.CI === 'true') throw new Error(`CI may not skip a test: ${reason}`);
  context.skip(reason);
}

export function needTwoUsers(context) {
  need(context, process.getuid() === 0, 'starting a process as another user needs root');
}

export function needProgram(context, program) {
  const { error } = spawnSync(program, ['--version'], { stdio: 'ignore' });
  need(context, !error, `${program} is not installed`);
}
