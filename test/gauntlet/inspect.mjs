// Facts about a live process, read without procguard. Each throws if the process is gone.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const linux = process.platform === 'linux';

function ps(pid, column) {
  return execFileSync('ps', ['-wwo', `${column}=`, '-p', String(pid)], { encoding: 'utf8' }).trim();
}

function field(pid, column, index) {
  if (!linux) return ps(pid, column);
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ')[index];
}

export const stateOf = (pid) => field(pid, 'state', 0)[0];
export const isStopped = (pid) => 'Tt'.includes(stateOf(pid));
export const parentOf = (pid) => Number(field(pid, 'ppid', 1));
export const groupOf = (pid) => Number(field(pid, 'pgid', 2));
export const startTimeOf = (pid) => field(pid, 'lstart', 19);
export const foregroundOf = (pid) => Number(field(pid, 'tpgid', 5));

export function nameOf(pid) {
  return linux ? readFileSync(`/proc/${pid}/comm`, 'utf8').trimEnd() : ps(pid, 'ucomm');
}

export function commandLineOf(pid) {
  return linux ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') : ps(pid, 'command');
}

/** No signal is pending, and no thread is busy in a handler. Only Linux tells of the first. */
export function hasTakenItsSignals(pid) {
  if (!linux) return stateOf(pid) !== 'R';
  const isPending = !/^ShdPnd:\s0+$/m.test(readFileSync(`/proc/${pid}/status`, 'latin1'));
  return !isPending && readdirSync(`/proc/${pid}/task`).every((thread) => stateOf(thread) === 'S');
}

/** Zombies included. */
export function childrenOf(pid) {
  if (!linux)
    return (
      spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
        .stdout.match(/\d+/g)
        ?.map(Number) ?? []
    );
  return readdirSync('/proc')
    .map(Number)
    .filter((candidate) => {
      try {
        return candidate > 0 && parentOf(candidate) === pid;
      } catch {
        return false;
      }
    });
}

export function descriptorCountOf(pid) {
  if (linux) return readdirSync(`/proc/${pid}/fd`).length;
  return execFileSync('lsof', ['-Ff', '-p', String(pid)], { encoding: 'utf8' }).match(/^f\d/gm)
    .length;
}
