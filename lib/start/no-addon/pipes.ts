import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { type NativeTreeEvent, Slot } from '../../binding/index.js';
import { MAX_INT32 } from '../../errors/index.js';
import type { TreeListener } from '../../guard/index.js';
import { clearTimeout, now, setTimeout } from '../../runtime/index.js';
import type { Launch } from '../plan.js';

/** Captured slots and deadlines over Node's streams and timers, for platforms that have no addon. */
export class PlainPipes {
  lastOutput = 0;
  readonly #child: ChildProcess;
  readonly #emit: TreeListener;
  readonly #outputs: Socket[] = [];
  #total: NodeJS.Timeout | undefined;
  #idle: NodeJS.Timeout | undefined;
  #deadlinesHaveEnded = false;
  #muted = false;

  constructor(child: ChildProcess, { slots, deadlines }: Launch, emit: TreeListener) {
    this.#child = child;
    this.#emit = emit;
    if (slots[0] === Slot.captured) child.stdin?.on('error', () => {});
    if (slots[1] === Slot.captured) this.#capture(child.stdout as Socket | undefined, 1);
    if (slots[2] === Slot.captured) this.#capture(child.stderr as Socket | undefined, 2);
    if (slots[2] === Slot.sameAsStdout) this.#capture(child.stderr as Socket | undefined, 1);
    if (deadlines?.timeout) this.#startTotal(deadlines.timeout);
    if (deadlines?.idleTimeout)
      this.#idle = setTimeout(
        () => this.#expire({ timedOut: 'idle-timeout' }),
        deadlines.idleTimeout,
      );
    if (deadlines?.endWithLeader) child.once('exit', () => this.#cancelDeadlines());
  }

  setTimeout(ms: number | undefined): void {
    clearTimeout(this.#total);
    if (ms && !this.#deadlinesHaveEnded) this.#startTotal(ms, { newTimeout: ms });
  }

  write(bytes: Uint8Array): void {
    this.#child.stdin?.write(bytes, (error) => this.#emit({ inputOpen: !error }));
  }

  mute(): void {
    this.#muted = true;
    this.#cancelDeadlines();
    for (const output of this.#outputs) output.unref();
  }

  #capture(stream: Socket | undefined, slot: number): void {
    if (!stream) return;
    this.#outputs.push(stream);
    stream.on('data', (output: Buffer) => {
      this.lastOutput = now();
      this.#idle?.refresh();
      if (!this.#muted) this.#emit({ output, slot });
    });
  }

  #startTotal(ms: number, details?: NativeTreeEvent): void {
    const expire = () => this.#expire({ timedOut: 'timeout', ...details });
    this.#total = setTimeout(expire, Math.min(ms, MAX_INT32)).unref();
  }

  #expire(event: NativeTreeEvent): void {
    this.#cancelDeadlines();
    this.#emit(event);
  }

  #cancelDeadlines(): void {
    this.#deadlinesHaveEnded = true;
    clearTimeout(this.#total);
    clearTimeout(this.#idle);
    this.#idle = undefined;
  }
}
