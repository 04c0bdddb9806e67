import { ESRCH } from './node-internals.js';
import type { NodeRequest, NodeSlot } from './node-request.js';
import { canRefuseBeforeFork } from './spare-handles.js';

/** The libuv process under a `ChildProcess`. Its calls return zero or a negative errno. */
export interface ProcessWrap {
  pid?: number;
  spawn(...parameters: unknown[]): number;
  /** Says that the coming `spawn` is bound to fail. See spare-handles.ts. */
  expectNoProcess?(): void;
  kill(signal: number): number;
  ref(): void;
  unref(): void;
  /** `signal` is empty after an ordinary exit. */
  onexit(code: number, signal: string): void;
}

/** What Node would have libuv do to its child. */
export interface ChildControls {
  kill(signal: number): void;
  setReferenced(referenced: boolean): void;
}

// libuv refuses the first before it forks. The second fails in the fork, with the pipes open.
const REFUSED: NodeSlot = { type: 'fd', fd: -1 };
const NOT_OPEN: NodeSlot = { type: 'fd', fd: 2 ** 30 };

/**
 * A `ChildProcess` at the moment when it asks libuv for a process. Exactly one of `leaveToNode`,
 * `fail` and `standIn` answers it, and returns what Node is to be told.
 */
export class ChildHandle {
  readonly request: NodeRequest;
  readonly leaveToNode: () => number;
  readonly #wrap: ProcessWrap;

  constructor(wrap: ProcessWrap, request: NodeRequest, nodeSpawn: () => number) {
    this.#wrap = wrap;
    this.request = request;
    this.leaveToNode = nodeSpawn;
  }

  get pid(): number | undefined {
    return this.#wrap.pid;
  }

  /** Node goes on to make streams, which need pipes that are open and at their end. */
  fail(errno: number): number {
    this.#spawnInVain([...this.request.stdio, NOT_OPEN]);
    // libuv would signal pid 0, which is our whole group.
    this.#wrap.kill = () => ESRCH;
    return errno;
  }

  /** Has Node take a process that runs already for its child. `pipes` are its streams' from now on. */
  standIn(pid: number, pipes: readonly unknown[], controls: ChildControls): number {
    // A handle that has never tried to spawn cannot be closed, and keeps its child from collection.
    this.#wrap.expectNoProcess?.();
    this.#spawnInVain([canRefuseBeforeFork() ? REFUSED : NOT_OPEN]);
    this.request.stdio.forEach(({ handle }, slot) => {
      if (typeof pipes[slot] === 'number') handle?.open(pipes[slot]);
    });
    // Until Node has heard of the exit, its child would be a zombie, which takes any signal.
    Object.assign(this.#wrap, { pid, kill: () => 0 });
    this.watch(controls);
    return 0;
  }

  /** Tells `controls` of each call, before libuv gets it. */
  watch(controls: ChildControls, onExit?: () => void): void {
    this.#before('kill', controls.kill);
    this.#before('ref', () => controls.setReferenced(true));
    this.#before('unref', () => controls.setReferenced(false));
    if (onExit) this.#before('onexit', onExit);
  }

  reportExit(code: number, signal: string): void {
    this.#wrap.onexit(code, signal);
  }

  #before(name: 'kill' | 'ref' | 'unref' | 'onexit', notice: (value: number) => void): void {
    const wrap = this.#wrap;
    const original = wrap[name];
    const watched = (...parameters: [number]): unknown => {
      notice(...parameters);
      return Reflect.apply(original, wrap, parameters);
    };
    Object.assign(wrap, { [name]: watched });
  }

  // Node's versions pass different arguments to the handle, but all of them hold this very array.
  #spawnInVain(slots: NodeSlot[]): void {
    const { stdio } = this.request;
    const given = stdio.splice(0, stdio.length, ...slots);
    try {
      this.leaveToNode();
    } finally {
      stdio.splice(0, stdio.length, ...given);
    }
  }
}
