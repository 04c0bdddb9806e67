// What `procguard run` needs to know about the processes that started it.
import { Detail, type ProcessRow, readRowsSync } from '../binding/index.js';

const SHELL = /^(?:a|ba|da|k|mk|z)?sh$|^cmd\.exe$/i;

/** The kernel's answer. Under the preload, `process.ppid` looks through a keeper. */
export function currentParent(): number {
  return read(process.pid)?.ppid ?? process.ppid;
}

/**
 * The process on whose behalf we run: the parent, or, where that is only the `sh -c` of a package
 * script, whoever started the shell. Undefined if not even the parent can be read.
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
  const line = shell.argv?.slice(flag + 1).join(' ') ?? '';
  return Boolean(script && line.includes(script));
}

function read(pid: number): ProcessRow | undefined {
  try {
    return pid > 0 ? readRowsSync(Detail.full, pid)[0] : undefined;
  } catch {
    return undefined;
  }
}
