import { getSystemErrorMap } from 'node:util';
import { type NativeTreeEvent, Slot } from '../binding/index.js';
import { Capture, toBytes } from '../capture/index.js';
import { ProcguardError } from '../errors/index.js';
import { stopsLeftovers } from '../request/index.js';
import type { NodeSyncResult } from '../runtime/index.js';
import type { ChildPlan } from '../start/index.js';

/** A call of `spawnSync`, checked. A limit of zero is none. */
export interface BlockingCall extends ChildPlan {
  input: ArrayBufferView | undefined;
  timeout: number;
  /** On all outputs together. */
  maxBuffer: number;
  /** For the limits. Under the preload it is the caller's, and not the guard's. */
  killSignal: number;
}

export interface BlockingResult extends NodeSyncResult {
  /** Says more than `error` does. */
  startError?: Error;
}

// Node notices an overflow after the read that caused it, and keeps what it has read.
const NODE_READ_BYTES = 64 * 1024;
// About what Node's socket takes without a reader. Only input beyond that makes it fail with EPIPE.
const NODE_SOCKET_BYTES = 208 * 1024;

/** Blocks until the leader has exited and its outputs have ended, as Node's `spawnSync` does. */
export function runBlocking(call: BlockingCall): BlockingResult {
  const { slots, input = Buffer.alloc(0), timeout, maxBuffer, killSignal, asNode } = call;
  const chunks = slots.map((kind, slot) => (slot > 0 && kind === Slot.captured ? [] : null)) as (
    | Buffer[]
    | null
  )[];
  let room = maxBuffer || Number.POSITIVE_INFINITY;
  let failure: string | undefined;
  let inputWasTaken = slots[0] !== Slot.captured || input.byteLength <= NODE_SOCKET_BYTES;
  let pid = 0;

  const giveUp = (code: string): void => {
    if (failure) return;
    failure = code;
    if (asNode) capture.guard?.driver?.signal(killSignal, true);
    else capture.abort();
    capture.dropOutput();
  };
  const output = (slot: number, bytes: Buffer): void => {
    if (failure) return;
    chunks[slot]?.push(Buffer.from(bytes.subarray(0, Math.floor(room) + NODE_READ_BYTES)));
    room -= bytes.length;
    if (room < 0) giveUp('ENOBUFS');
  };
  const event = ({ started, inputOpen, exit }: NativeTreeEvent): void => {
    pid = started?.pid ?? pid;
    inputWasTaken ||= inputOpen === true;
    const wasSignalled = failure !== undefined || exit?.signal !== undefined;
    if (asNode && exit && wasSignalled) capture.guard?.beginStop();
  };
  const until = stopsLeftovers(call.settings) ? 'end' : 'close';
  const capture = new Capture({ ...call, input: toBytes(input), until }, { output, event });
  const alarm = timeout > 0 ? { after: timeout, ring: () => giveUp('ETIMEDOUT') } : undefined;
  const { error, exit, thrown } = capture.block(alarm);

  if (thrown) throw thrown[0];
  if (error) return neverStarted(error);
  if (!inputWasTaken) failure ??= 'EPIPE';
  return {
    ...(failure && { error: errnoOf(failure) }),
    status: exit?.code ?? null,
    signal: exit?.signal ?? null,
    output: chunks.map((parts) => parts && Buffer.concat(parts)),
    pid,
  };
}

function neverStarted(error: NodeJS.ErrnoException): BlockingResult {
  if (error instanceof ProcguardError || error.errno === undefined) throw error;
  const nothing = { status: null, signal: null, output: null, pid: 0 };
  return { error: error.errno, ...nothing, startError: error };
}

function errnoOf(code: string): number | undefined {
  return [...getSystemErrorMap()].find(([, [name]]) => name === code)?.[0];
}
