import type { Readable } from 'node:stream';
import { invalidType } from '../errors/index.js';
import type { TreeDriver } from '../guard/index.js';
import { clearInterval, setInterval } from '../runtime/index.js';
import { StreamTap } from './stream-tap.js';

type Written = (open: boolean) => void;

// How often within one idle timeout the tree's holder hears that the event loop is turning.
const ATTENDANCES = 4;

export function isStream(input: unknown): input is Readable {
  // A Writable and an execa subprocess have `pipe` too.
  const { pipe, resume } = (input ?? {}) as { pipe?: unknown; resume?: unknown };
  return typeof pipe === 'function' && typeof resume === 'function';
}

export function checkData(data: unknown): void {
  if (typeof data === 'string' || ArrayBuffer.isView(data)) return;
  throw invalidType('data', 'of type string or an instance of Uint8Array', data);
}

/** A stream that fails after the command has ended, or has failed to start, must not end the host. */
export function absorbLateErrors(input: unknown): void {
  if (isStream(input)) input.off('error', ignore).on('error', ignore);
}

function ignore(): void {}

/** A command's stdin. One batch is under way at a time, so each `drained` answers a known one. */
export class Input {
  readonly #driver: TreeDriver;
  readonly #toKeys: (bytes: Uint8Array) => Uint8Array;
  #underWay: Written[] = [];
  #waiting: { bytes: Uint8Array; written: Written }[] = [];
  #state: 'open' | 'ending' | 'closed' = 'open';
  #detach: (() => void) | undefined;

  constructor(driver: TreeDriver, toKeys = (bytes: Uint8Array) => bytes) {
    this.#toKeys = toKeys;
    this.#driver = driver;
  }

  /** Writes all of `source`, and ends. A stream stays the caller's to close. */
  feed(
    source: string | Uint8Array | Readable,
    idleTimeout: number,
    onError: (error: unknown) => void,
  ): void {
    if (!isStream(source)) {
      this.write(source, ignore);
      this.end();
      return;
    }
    const tap = new StreamTap(source, {
      data: (chunk, done) => this.write(toBytes(chunk, source.readableEncoding), done),
      end: () => this.end(),
      // Input that broke off must not look complete to the command.
      error: onError,
    });
    const stopAttending = idleTimeout > 0 ? this.#attend(idleTimeout) : undefined;
    this.#detach = () => {
      this.#detach = undefined;
      tap.close();
      stopAttending?.();
    };
  }

  write(data: string | Uint8Array, written: Written): void {
    const bytes = this.#toKeys(toBytes(data));
    if (this.#state !== 'open' || bytes.length === 0) {
      written(this.#state === 'open');
    } else if (this.#underWay.length > 0) {
      // A copy, since the caller may reuse its buffer.
      this.#waiting.push({ bytes: Buffer.from(bytes), written });
    } else {
      this.#driver.writeInput(bytes);
      this.#underWay = [written];
    }
  }

  end(): void {
    if (this.#state !== 'open') return;
    this.#state = 'ending';
    this.#detach?.();
    if (this.#waiting.length === 0) this.#driver.endInput();
  }

  /** The batch under way has been written, or the command's stdin is not `open` any more. */
  drained(open: boolean): void {
    const done = this.#underWay;
    const next = this.#waiting;
    this.#waiting = [];
    this.#underWay = next.map(({ written }) => written);
    if (!open) {
      this.#state = 'closed';
      this.#detach?.();
    } else if (next.length > 0) {
      this.#driver.writeInput(Buffer.concat(next.map(({ bytes }) => bytes)));
      if (this.#state === 'ending') this.#driver.endInput();
    }
    for (const written of open ? done : done.concat(this.#underWay.splice(0))) written(open);
  }

  // A command that waits for input which a blocked event loop is holding up is not idle.
  #attend(idleTimeout: number): () => void {
    const timer = setInterval(() => this.#driver.attend(true), idleTimeout / ATTENDANCES).unref();
    return () => {
      clearInterval(timer);
      this.#driver.attend(false);
    };
  }
}

export function toBytes(
  data: string | ArrayBufferView,
  encoding?: BufferEncoding | null,
): Uint8Array {
  if (!ArrayBuffer.isView(data)) return Buffer.from(data, encoding ?? undefined);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}
