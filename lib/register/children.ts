import { constants } from 'node:os';
import { type NativeTreeEvent, Slot } from '../binding/index.js';
import { ProcguardError, warnOnce } from '../errors/index.js';
import type { TreeGuard } from '../guard/index.js';
import {
  ChildContext,
  type ChildControls,
  type ChildHandle,
  type NodeRequest,
  type NodeSyncResult,
} from '../runtime/index.js';
import { signalName, signalNumber } from '../signal/index.js';
import { runBlocking } from '../spawn/index.js';
import { adopt, type ChildPlan, spawnError, start } from '../start/index.js';
import { toPlan } from './plan.js';
import type { Policy } from './policy.js';

/** The leaders that have not exited, and whether the host has signalled each. */
const wasSignalled = new Map<number, boolean>();

export function noteSignal(pid: number, signal: number): void {
  const leader = Math.abs(pid);
  if (signal !== 0 && wasSignalled.has(leader)) wasSignalled.set(leader, true);
}

/** Returns what Node is to be told: zero, or a negative errno. */
export function spawnFor(handle: ChildHandle, policy: Policy): number {
  const plan = toPlan(handle.request, policy, Slot.duplex);
  if (!plan) return handle.leaveToNode();
  return process.platform === 'win32' ? adoptFromNode(handle, plan) : startForNode(handle, plan);
}

export function spawnSyncFor(request: NodeRequest, policy: Policy): NodeSyncResult | undefined {
  const plan = toPlan(request, policy, Slot.captured);
  if (!plan) return undefined;
  const { startError: _, ...result } = runBlocking({
    ...plan,
    input: request.stdio[0]?.input,
    timeout: request.timeout ?? 0,
    maxBuffer: request.maxBuffer ?? 0,
    killSignal: request.killSignal ?? signalNumber('SIGTERM'),
  });
  return result.signal && !isNamed(result.signal) ? { ...result, signal: '' as never } : result;
}

function startForNode(handle: ChildHandle, plan: ChildPlan): number {
  const context = new ChildContext();
  const onEvent = ({ exit }: NativeTreeEvent): void => {
    if (!exit) return;
    const signal = exit.signal === undefined ? undefined : signalName(exit.signal);
    afterExit(guard, handle.pid as number, signal !== undefined);
    context.runLast(() => handle.reportExit(exit.code ?? 0, isNamed(signal) ? signal : ''));
  };
  const { guard, first, claimPipes } = start(plan, 'foreground', onEvent);
  guard.accept(first);
  const { started, failed } = first;
  if (started) {
    const { kill, setReferenced } = supervise(guard, started.pid, plan);
    const controls: ChildControls = {
      setReferenced,
      kill(signal) {
        kill(signal);
        guard.driver?.signal(signal, true);
      },
    };
    const answer = handle.standIn(started.pid, started.pipes, controls);
    claimPipes?.();
    return answer;
  }
  context.emitDestroy();
  const error = spawnError(failed as NonNullable<typeof failed>, plan);
  if (error instanceof ProcguardError) throw error;
  return handle.fail(error.errno as number);
}

// A job takes a running process as well as a new one. Only Node can pass sockets to a child there,
// which `cluster` needs, and only to one that it started itself.
function adoptFromNode(handle: ChildHandle, plan: ChildPlan): number {
  const answer = handle.leaveToNode();
  const { pid } = handle;
  if (answer !== 0 || !pid) return answer;
  try {
    const guard = adopt(pid, plan.settings);
    handle.watch(supervise(guard, pid, plan), () => afterExit(guard, pid, false));
  } catch (error) {
    const message = `A child process is not guarded. ${(error as Error).message}`;
    warnOnce('PROCGUARD_NOT_HOOKED', message);
  }
  return answer;
}

function supervise(guard: TreeGuard, pid: number, { detached }: ChildPlan): ChildControls {
  wasSignalled.set(pid, false);
  return {
    kill: (signal) => noteSignal(pid, signal),
    setReferenced(referenced) {
      guard.setReferenced(referenced);
      // Together they are Node's way to say "outlive me".
      if (detached && !referenced) guard.release();
    },
  };
}

function afterExit(guard: TreeGuard, pid: number, diedOfSignal: boolean): void {
  if (diedOfSignal || wasSignalled.get(pid)) guard.beginStop();
  wasSignalled.delete(pid);
}

// Node has no names for real-time signals.
function isNamed(signal: string | undefined): signal is string {
  return signal !== undefined && signal in constants.signals;
}
