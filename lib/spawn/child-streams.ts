import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import type { NativeStarted } from '../binding/index.js';
import { isPipe } from '../request/index.js';
import { closeSync, countClose, expectClose, isLent, net } from '../runtime/index.js';

type Pipes = NativeStarted['pipes'];

const outputs = new WeakSet<object>();

/**
 * Gives the child its stdio properties, and takes out of `pipes` what a stream owns from then on.
 * A child that never started has no pipes, and its streams end at once.
 */
export function attachStreams(child: ChildProcess, slots: readonly number[], pipes: Pipes): void {
  const stdio: (Socket | null)[] = slots.map(() => null);
  Object.assign(child, { stdio });
  slots.forEach((kind, slot) => {
    if (!isPipe(kind)) return;
    stdio[slot] = openStream(pipes[slot], slot);
    pipes[slot] = undefined;
    if (slot === 0) return;
    if (slot <= 2) outputs.add(stdio[slot]);
    expectClose(child);
    stdio[slot].once('close', () => countClose(child));
  });
  Object.assign(child, { stdin: stdio[0], stdout: stdio[1], stderr: stdio[2] });
}

/** Bun and Deno cannot stop reading a socket, and would take the data of the child that has it now. */
export function closeLentOutputs(entries: readonly unknown[]): void {
  for (const entry of entries as Socket[]) if (outputs.has(entry)) entry.destroy();
}

/** Undoes an `attachStreams` that threw. */
export function discardStreams(child: ChildProcess, pipes: Pipes): void {
  for (const stream of child.stdio ?? []) stream?.destroy();
  for (const pipe of pipes) if (typeof pipe === 'number') closeSync(pipe);
}

/** Output that nobody reads would never end, and `'close'` would never come. */
export function drainStreams(child: ChildProcess): void {
  for (const stream of (child.stdio ?? []) as readonly (Socket | null)[]) {
    if (stream?.readable && !isLent(stream)) stream.resume();
  }
}

function openStream(pipe: number | string | undefined, slot: number): Socket {
  const readable = slot !== 0;
  const writable = slot === 0 || slot > 2;
  const { Socket } = net();
  if (typeof pipe === 'number') {
    // A large write to a write-only socket blocks Bun's event loop.
    if (!readable && process.versions.bun)
      return new Socket({ fd: pipe, readable: true, writable }).unref();
    return new Socket({ fd: pipe, readable, writable });
  }
  const stream = new Socket({ readable, writable });
  if (pipe !== undefined) return stream.connect(pipe);
  if (readable) {
    stream.push(null);
    stream.read(0);
  }
  return stream;
}
