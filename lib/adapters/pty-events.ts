import { EventEmitter } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import type { NativeStarted, NativeTreeEvent } from '../binding/index.js';
import type { CaptureSink, Ending } from '../capture/index.js';
import { nextTick } from '../runtime/index.js';

/** Turns a tree's events into node-pty's: `data`, `end`, `close` and `exit`, in that order. */
export class PtyEvents implements CaptureSink {
  readonly listeners = new EventEmitter().setMaxListeners(0);
  started: NativeStarted | undefined;
  ending: Ending | undefined;
  isDestroyed = false;
  readonly #decoder: StringDecoder | undefined;
  #status = { exitCode: 1, signal: 0 };

  constructor(encoding: BufferEncoding | 'buffer') {
    this.#decoder = encoding === 'buffer' ? undefined : new StringDecoder(encoding);
  }

  output(_slot: number, bytes: Buffer): void {
    this.#pass(this.#decoder?.write(bytes) ?? Buffer.from(bytes));
  }

  flush(): void {
    this.#pass(this.#decoder?.end() ?? '');
  }

  event({ started, exit }: NativeTreeEvent): void {
    this.started ??= started;
    if (exit) this.#status = { exitCode: exit.code ?? 0, signal: exit.signal ?? 0 };
  }

  settled(ending: Ending): void {
    this.ending = ending;
    const { error } = ending;
    // A start fails before the caller has had the chance to listen.
    nextTick(() => {
      if (error) this.output(1, Buffer.from(`${error.message}\r\n`));
      if (!this.isDestroyed) this.#emit('end');
      this.#emit('close');
      this.#emit('exit', this.#status.exitCode, this.#status.signal);
    });
  }

  #pass(data: string | Buffer): void {
    if (data.length > 0 && !this.isDestroyed) this.#emit('data', data);
  }

  #emit(name: string, ...values: unknown[]): void {
    for (const listener of this.listeners.rawListeners(name)) {
      try {
        listener(...values);
      } catch (error) {
        // It is uncaught, as under node-pty, and no reason to stop the command.
        nextTick(() => {
          throw error;
        });
      }
    }
  }
}
