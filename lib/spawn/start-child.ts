import type { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { type NativeFailure, type NativeStarted, Slot } from '../binding/index.js';
import { ProcguardError, withCode } from '../errors/index.js';
import {
  type ExitStatus,
  type TreeGuard,
  type TreeListener,
  toExitStatus,
} from '../guard/index.js';
import {
  attachNodeParts,
  ChildContext,
  countClose,
  isRealNode,
  isSocket,
  nextTick,
} from '../runtime/index.js';
import { type ChildPlan, fallsBackToNode, spawnError, start } from '../start/index.js';
import { attachStreams, closeLentOutputs, discardStreams, drainStreams } from './child-streams.js';
import { blankChild } from './guarded-child.js';
import { refuseSendingHandles } from './windows-channel.js';

// Node emits these as 'error', and throws any other.
const EMITTED = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];
const NO_STDIO = ['EMFILE', 'ENFILE'];

/** Starts the command, and has the child behave as one of Node's would. */
export function startChild(
  plan: ChildPlan,
  listener: TreeListener,
): { child: ChildProcess; guard: TreeGuard } {
  let onExit: ((status: ExitStatus) => void) | undefined;
  const launched = start(withChannelVariables(plan), 'foreground', (event) => {
    listener(event);
    if (event.exit) onExit?.(toExitStatus(event.exit));
  });
  const { guard, first } = launched;
  guard.accept(first);
  if (launched.child) return { child: launched.child, guard };

  const { file: spawnfile, argv: spawnargs } = plan.command;
  const child = Object.assign(blankChild(), { spawnfile, spawnargs });
  if (first.failed) fail(child, plan, first.failed);
  if (!first.started) return { child, guard };
  const pipes = [...first.started.pipes];
  try {
    attach(Object.assign(child, { pid: first.started.pid }), plan, pipes);
  } catch (error) {
    // The caller gets no child with which to end the tree.
    guard.kill();
    discardStreams(child, pipes);
    throw error;
  } finally {
    launched.claimPipes?.();
  }
  for (const slot of [1, 2]) {
    const stream = child.stdio[slot] as Readable | null;
    stream?.once('close', () => stream.readableEnded || guard.driver?.noteClosed(slot));
  }
  const context = new ChildContext();
  onExit = (status) => context.runLast(() => finish(child, status));
  return { child, guard };
}

function withChannelVariables(plan: ChildPlan): ChildPlan {
  const slot = plan.slots.indexOf(Slot.ipc);
  if (slot < 0 || fallsBackToNode(plan.settings)) return plan;
  if (!isRealNode()) {
    const message =
      "An 'ipc' channel needs Node. Here, pass what wrap() returns to node:child_process";
    throw new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message);
  }
  const env = [
    ...plan.command.env.filter((pair) => !/^NODE_CHANNEL_(FD|SERIALIZATION_MODE)=/.test(pair)),
    `NODE_CHANNEL_FD=${slot}`,
    `NODE_CHANNEL_SERIALIZATION_MODE=${plan.serialization ?? 'json'}`,
  ];
  return { ...plan, command: { ...plan.command, env } };
}

function attach(child: ChildProcess, plan: ChildPlan, pipes: NativeStarted['pipes']): void {
  const slot = plan.slots.indexOf(Slot.ipc);
  const channel = pipes[slot];
  if (slot >= 0) pipes[slot] = undefined;
  if (isRealNode() && (channel !== undefined || plan.entries.some(isSocket))) {
    attachNodeParts(child, plan.entries, channel as number | undefined, plan.serialization);
    if (channel !== undefined && process.platform === 'win32') refuseSendingHandles(child);
  } else {
    nextTick(() => child.emit('spawn'));
  }
  if (!isRealNode()) closeLentOutputs(plan.entries);
  attachStreams(child, plan.slots, pipes);
}

function fail(child: ChildProcess, plan: ChildPlan, failure: NativeFailure): void {
  const error = spawnError(failure, plan);
  if (!EMITTED.includes(error.code as string)) {
    throw error instanceof ProcguardError ? error : Object.assign(error, { syscall: 'spawn' });
  }
  nextTick(() => finish(child, { code: failure.errno, signal: null }, error));
  if (NO_STDIO.includes(error.code as string)) return;
  attachStreams(child, plan.slots, []);
  if (plan.slots.includes(Slot.ipc)) Object.assign(child, { send: sendToNobody, disconnect() {} });
}

// The failure to spawn is reported by itself, so a message that is lost with it is no second error.
function sendToNobody(...parameters: unknown[]): boolean {
  const callback = parameters.at(-1);
  if (typeof callback === 'function') {
    nextTick(callback, withCode(new Error('Channel closed'), 'ERR_IPC_CHANNEL_CLOSED'));
  }
  return false;
}

function finish(child: ChildProcess, { code, signal }: ExitStatus, error?: Error): void {
  Object.assign(child, { exitCode: code, signalCode: signal });
  child.stdin?.destroy();
  if (error) child.emit('error', error);
  else child.emit('exit', code, signal);
  nextTick(drainStreams, child);
  countClose(child);
}
