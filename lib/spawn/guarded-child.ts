import type { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { constants } from 'node:os';
import {
  type Containment,
  type ExitStatus,
  type Guard,
  setPublicFace,
  type TreeGuard,
  type Usage,
} from '../guard/index.js';
import type { ProcessIdentity } from '../identity/index.js';
import { childProcess, isRealNode, killThroughNode, startCloseCount } from '../runtime/index.js';
import { type StopOptions, type StopReport, signalNumber } from '../signal/index.js';
import type { ListeningPort, ProcessInfo } from '../snapshot/index.js';

/** A `ChildProcess`, also by `instanceof`, whose whole tree is guarded. */
export interface GuardedChild extends ChildProcess, Guard {
  /** Never rejects. After a failure to spawn, `code` is the negative errno, as in `'close'`. */
  readonly exited: Promise<ExitStatus>;
  [Symbol.dispose](): void;
}

interface ChildState {
  guard: TreeGuard;
  detached: boolean;
  exited: Promise<ExitStatus>;
  /** While a limit calls `kill`. Its signal then ends the tree, whichever it is. */
  limit?: { signal: number; hasBegun: boolean };
}

// A property is found through a Proxy, as a WeakMap's entry is not. It holds a function, because
// libraries that observe objects would wrap the state in a Proxy too, and private fields refuse that.
const STATE = Symbol('procguard.state');

/**
 * An object that is a `ChildProcess` without having been through its constructor, whose native
 * handle would leak, and whose `kill` would signal pid 0.
 */
export function blankChild(): ChildProcess {
  linkPrototype();
  const child = new GuardedChildProcess() as unknown as ChildProcess;
  startCloseCount(child);
  return child;
}

export function bindGuard(child: ChildProcess, state: ChildState): GuardedChild {
  linkPrototype();
  Object.setPrototypeOf(child, GuardedChildProcess.prototype);
  Object.defineProperty(child, STATE, { value: () => state, configurable: true });
  setPublicFace(state.guard, child as GuardedChild);
  return child as GuardedChild;
}

/**
 * Runs the stop sequence with any signal. True if the leader was still running. Like Node's limits
 * it goes through `kill`, which the caller may have replaced. `hasBegun`: the tree's own timeout
 * has already sent the signal.
 */
export function stopChild(child: ChildProcess, signal: number, hasBegun = false): boolean {
  const state = stateOf(child);
  state.limit = { signal, hasBegun };
  try {
    return child.kill(signal);
  } finally {
    state.limit = undefined;
  }
}

export function guardOf(child: ChildProcess): TreeGuard {
  return stateOf(child).guard;
}

function stopTree(child: ChildProcess, signal: number): boolean {
  const { guard, limit } = stateOf(child);
  if (limit?.hasBegun && limit.signal === signal) return noteKilled(child, isRunning(child));
  // A released tree is no longer ours, and Node would deliver a repeated signal.
  const leaderOnly = guard.isStopping;
  if (!guard.beginStop({ signal, awaitsLeader: !limit }) || leaderOnly)
    return signalLeader(child, signal);
  return noteKilled(child, isRunning(child));
}

function signalLeader(child: ChildProcess, signal: number): boolean {
  const { driver } = stateOf(child).guard;
  return noteKilled(child, isRunning(child) && driver?.signal(signal, true) === true);
}

function isRunning(child: ChildProcess): boolean {
  return child.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

function noteKilled(child: ChildProcess, sent: boolean): boolean {
  if (sent) Object.assign(child, { killed: true });
  return sent;
}

function stateOf(child: object): ChildState {
  return Reflect.get(child, STATE)();
}

let linked = false;

function linkPrototype(): void {
  if (linked) return;
  linked = true;
  const { prototype } = GuardedChildProcess;
  Object.setPrototypeOf(prototype, childProcess().ChildProcess.prototype);
  // Code that was written for Node may keep values of its own under these names.
  for (const name of ['identity', 'containment', 'label', 'ended', 'exited']) {
    Object.defineProperty(prototype, name, {
      set(value: unknown) {
        const plain = { writable: true, enumerable: true, configurable: true };
        Object.defineProperty(this, name, { ...plain, value });
      },
    });
  }
}

// The fields are defined, not assigned, since Bun and Deno have read-only accessors of these names.
class GuardedChildProcess extends EventEmitter implements Guard {
  connected = false;
  signalCode = null;
  exitCode = null;
  killed = false;
  spawnfile = undefined;
  spawnargs = undefined;
  pid = undefined;
  stdin = undefined;
  stdout = undefined;
  stderr = undefined;
  stdio = undefined;

  get identity(): ProcessIdentity | undefined {
    return stateOf(this).guard.identity;
  }

  get containment(): Containment {
    return stateOf(this).guard.containment;
  }

  get label(): string | undefined {
    return stateOf(this).guard.label;
  }

  get ended(): Promise<StopReport> {
    return stateOf(this).guard.ended;
  }

  get exited(): Promise<ExitStatus> {
    return stateOf(this).exited;
  }

  stop(options?: StopOptions): Promise<StopReport> {
    return stateOf(this).guard.stop(options);
  }

  signalTree(signal: NodeJS.Signals | number): boolean {
    return stateOf(this).guard.signalTree(signal);
  }

  tree(): ProcessInfo[] {
    return stateOf(this).guard.tree();
  }

  ports(): Promise<ListeningPort[]> {
    return stateOf(this).guard.ports();
  }

  usage(): Promise<Usage> {
    return stateOf(this).guard.usage();
  }

  release(): void {
    stateOf(this).guard.release();
  }

  kill(this: ChildProcess, signal: NodeJS.Signals | number = 'SIGTERM'): boolean {
    const number = signalNumber(signal);
    const ending = [signalNumber('SIGTERM'), signalNumber('SIGKILL'), stateOf(this).limit?.signal];
    const deliver = (sent: number) => (ending.includes(sent) ? stopTree : signalLeader)(this, sent);
    const isKnownToNode = isRealNode() && Object.values(constants.signals).includes(number);
    return isKnownToNode ? killThroughNode(this, signal, deliver) : deliver(number);
  }

  ref(): void {
    stateOf(this).guard.setReferenced(true);
  }

  unref(): void {
    const { guard, detached } = stateOf(this);
    guard.setReferenced(false);
    // Together they are Node's way to say "outlive me".
    if (detached) guard.release();
  }

  [Symbol.dispose](): void {
    // Unlike `kill`, this leaves a released leader alone.
    const child = this as unknown as ChildProcess;
    if (stateOf(this).guard.beginStop()) noteKilled(child, isRunning(child));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await stateOf(this).guard.stop();
  }
}
