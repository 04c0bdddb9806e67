// What `procguard run` needs to know about the processes that started it.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { Detail, type ProcessRow, readRowsSync } from '../binding/index.js';

const SHELL = /^(?:a|ba|da|k|mk|z)?sh$|^cmd\.exe$/i;
const { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU } = constants.signals;
const IGNORED_FOR_ITSELF = [SIGQUIT, SIGTERM, SIGTSTP, SIGTTIN, SIGTTOU];
const LAST_THAT_NODE_RESETS = 31;

/** The kernel's answer. Under the preload, `process.ppid` looks through a keeper. */
export function currentParent(): number {
  return read(process.pid)?.ppid ?? process.ppid;
}

/**
 * The process on whose behalf we run: the parent, or, where that is only the `sh -c` of a package
 * script or the like, whoever started the shell. Undefined if not even the parent can be read.
 */
export function findCaller(parent: number): number | undefined {
  let caller = read(parent);
  while (caller) {
    const above = read(caller.ppid);
    if (!above || !isGoBetween(caller, above)) return caller.pid;
    caller = above;
  }
  return undefined;
}

function isGoBetween(shell: ProcessRow, above: ProcessRow): boolean {
  const flag = shell.argv?.findIndex((word) => /^[-/]c$/i.test(word)) ?? -1;
  if (!SHELL.test(shell.name) || flag < 1 || above.pid === 1) return false;
  // A parent that is younger has only taken over the pid.
  if ((above.startedAt ?? 0) > (shell.startedAt ?? 0)) return false;
  const script = process.env.npm_lifecycle_script;
  if (
    script &&
    shell.argv
      ?.slice(flag + 1)
      .join(' ')
      .includes(script)
  )
    return true;
  // A job of its own, `nohup` and a script's `&` all say that it may outlive its starter.
  const ignored = ignoredBy(shell.pid);
  const isAwaited = ignored && !ignored.includes(SIGHUP) && !ignored.includes(SIGINT);
  return shell.pgid === above.pgid && isAwaited === true;
}

/**
 * For signals that Node has reset without a trace. A shell hands on those that it ignores, so where
 * the parent is one they can be read there. Other programs promise no such thing.
 */
export function presumedIgnores(parent: number): number[] {
  if (!SHELL.test(read(parent)?.name ?? '')) return [];
  return (ignoredBy(parent) ?? []).filter((signal) => !IGNORED_FOR_ITSELF.includes(signal));
}

/** Undefined where that cannot be read, which is everywhere but on Linux. */
function ignoredBy(pid: number): number[] | undefined {
  try {
    const [, hex] = /^SigIgn:\s*(\w+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1')) ?? [];
    const mask = BigInt(`0x${hex}`);
    const signals = Array.from({ length: LAST_THAT_NODE_RESETS }, (_, index) => index + 1);
    return signals.filter((signal) => (mask >> BigInt(signal - 1)) & 1n);
  } catch {
    return undefined;
  }
}

function read(pid: number): ProcessRow | undefined {
  try {
    return pid > 0 ? readRowsSync(Detail.full, pid)[0] : undefined;
  } catch {
    return undefined;
  }
}
