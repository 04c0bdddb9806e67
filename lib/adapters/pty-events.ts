import { StringDecoder } from 'node:string_decoder';
import type { NativeTreeEvent } from '../binding/index.js';
import type { CaptureSink, Ending } from '../capture/index.js';
import { checkFunction } from '../errors/index.js';
import { nextTick } from '../runtime/index.js';
import type { IEvent } from './pty-types.js';

class Emitter<T> {
  readonly #entries = new Set<{ listener(event: T): unknown }>();

  readonly subscribe: IEvent<T> = (listener) => {
    checkFunction('listener', listener);
    const entry = { listener };
    this.#entries.add(entry);
    return { dispose: () => void this.#entries.delete(entry) };
  };

  emit(event: T): void {
    for (const { listener } of [...this.#entries]) {
      try {
        listener(event);
      } catch (error) {
        // It is uncaught, as under node-pty, and no reason to stop the command.
        nextTick(() => {
          throw error;
        });
      }
    }
  }
}

/** Turns a tree's events into node-pty's. */
export class PtyEvents implements CaptureSink {
  readonly data = new Emitter<string>();
  readonly exit = new Emitter<{ exitCode: number; signal: number }>();
  pid = Number.NaN;
  ending: Ending | undefined;
  readonly #decoder: StringDecoder | undefined;
  #status = { exitCode: 1, signal: 0 };

  constructor(encoding: BufferEncoding | 'buffer') {
    this.#decoder = encoding === 'buffer' ? undefined : new StringDecoder(encoding);
  }

  output(_slot: number, bytes: Buffer): void {
    // node-pty's types say string, even for the Buffers that it gives.
    this.#pass(this.#decoder?.write(bytes) ?? (Buffer.from(bytes) as unknown as string));
  }

  flush(): void {
    this.#pass(this.#decoder?.end() ?? '');
  }

  event({ started, exit }: NativeTreeEvent): void {
    if (started) this.pid = started.pid;
    if (exit) this.#status = { exitCode: exit.code ?? 0, signal: exit.signal ?? 0 };
  }

  settled(ending: Ending): void {
    this.ending = ending;
    const { error } = ending;
    // A start fails before the caller has had the chance to listen.
    nextTick(() => {
      if (error) this.output(1, Buffer.from(`${error.message}\r\n`));
      this.exit.emit(this.#status);
    });
  }

  #pass(data: string): void {
    if (data.length > 0) this.data.emit(data);
  }
}
