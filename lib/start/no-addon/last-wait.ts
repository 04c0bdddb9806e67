// With no addon, a host that ends waits for its groups in JavaScript, and its event loop is over.
import { now, readdirSync, readFileSync } from '../../runtime/index.js';

/** As in native/posix/host_exit/last_wait.h. */
const LONGEST_LAST_WAIT = 5000;
const PAUSE = 10;

export interface EndingTree {
  /** Begins the stop that the host's end calls for. */
  abandon(): void;
  /** Looks once more, and sends SIGKILL if that is due. False once there is nothing to wait for. */
  stillRuns(): boolean;
  kill(): void;
}

export function endInOrder(trees: readonly EndingTree[]): void {
  for (const tree of trees) tree.abandon();
  const cell = new Int32Array(new SharedArrayBuffer(4));
  const limit = now() + LONGEST_LAST_WAIT;
  let running = trees.filter((tree) => tree.stillRuns());
  while (running.length > 0 && now() < limit) {
    Atomics.wait(cell, 0, 0, PAUSE);
    running = running.filter((tree) => tree.stillRuns());
  }
  for (const tree of trees) tree.kill();
}

/** Signal 0 finds a leader that nobody reaps any more. Only Linux tells that it is a zombie. */
export function hasOnlyZombies(leader: number, asGroup: boolean): boolean {
  if (process.platform !== 'linux') return false;
  try {
    const states = readdirSync('/proc').flatMap((pid) => {
      const [state, , group] = /^\d/.test(pid) ? statOf(pid) : [];
      return Number(asGroup ? group : pid) === leader ? [state] : [];
    });
    return states.length > 0 && states.every((state) => state === 'Z');
  } catch {
    return false;
  }
}

function statOf(pid: string): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ', 3);
  } catch {
    return [];
  }
}
