import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

function statOf(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** XNU's `kill` succeeds on a zombie, which an orphan is until launchd reaps it. E is for exiting. */
export function isAliveByPs(pid) {
  const { error, stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  if (error) throw error;
  return /^[^ZE]+$/.test(String(stdout).trim());
}

/** Judged without procguard. A zombie is not alive. */
export function isAlive(pid) {
  if (process.platform === 'darwin') return isAliveByPs(pid);
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0);
    const fields = statOf(pid);
    return !'ZX'.includes(fields[0]) || Number(fields[17]) > 1;
  } catch (error) {
    return error.code === 'EPERM';
  }
}

/** Resolves with the first truthy result of `check`, for states that no event announces. */
export async function until(check, description = String(check), limit = 30_000) {
  const deadline = performance.now() + limit;
  for (let pause = 1; ; pause = Math.min(pause * 2, 50)) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Gave up waiting until ${description}`);
    await delay(pause);
  }
}

export function untilGone(...pids) {
  return until(() => !pids.some(isAlive), `${pids.join(', ')} are gone`);
}

/** Not by identity, which an ordinary user cannot have of an undumpable process such as ssh-agent. */
export function killAfterTest(context, pid) {
  const startTime = () => {
    try {
      return process.platform === 'linux' ? statOf(pid)[19] : isAlive(pid);
    } catch {
      return false;
    }
  };
  const started = startTime();
  context.onTestFinished(() => {
    if (started && startTime() === started) process.kill(pid, 'SIGKILL');
  });
}
