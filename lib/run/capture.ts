import { wholeCharacters } from './characters.js';

const GROWTH = 4;

/**
 * One stream's output, up to a limit. Past it, the first half of the storage stays as the head,
 * and the second half is a ring that holds the tail.
 */
export class Capture {
  readonly #limit: number;
  readonly #headSize: number;
  #storage: Buffer = Buffer.alloc(0);
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
    this.#headSize = Math.floor(limit / 2);
  }

  add(chunk: Buffer): void {
    const fitting = Math.max(0, Math.min(chunk.length, this.#limit - this.#total));
    if (fitting > 0) this.#append(chunk.subarray(0, fitting));
    this.#total += fitting;
    if (fitting < chunk.length) this.#overwriteTail(chunk.subarray(fitting));
  }

  /** What was kept, with no character cut in two, and how many bytes were not. */
  finish(encoding: BufferEncoding | 'buffer'): { output: string | Buffer; dropped: number } {
    const bytes =
      this.#total <= this.#limit ? this.#storage.subarray(0, this.#total) : this.#join(encoding);
    const output = encoding === 'buffer' ? bytes : bytes.toString(encoding);
    return { output, dropped: this.#total - bytes.length };
  }

  #append(bytes: Buffer): void {
    const needed = this.#total + bytes.length;
    if (needed > this.#storage.length) {
      // Zeroed, since the caller may get a view of it. Pages that stay unused cost nothing.
      const larger = Buffer.alloc(Math.min(needed * GROWTH, this.#limit));
      this.#storage.copy(larger, 0, 0, this.#total);
      this.#storage = larger;
    }
    bytes.copy(this.#storage, this.#total);
  }

  #overwriteTail(bytes: Buffer): void {
    const ring = this.#storage.subarray(this.#headSize);
    const kept = bytes.subarray(Math.max(0, bytes.length - ring.length));
    this.#total += bytes.length;
    if (kept.length === 0) return;
    const beforeWrap = kept.copy(ring, (this.#total - kept.length - this.#headSize) % ring.length);
    kept.copy(ring, 0, beforeWrap);
  }

  #join(encoding: BufferEncoding | 'buffer'): Buffer {
    const ring = this.#storage.subarray(this.#headSize);
    const oldest = ring.length === 0 ? 0 : (this.#total - this.#headSize) % ring.length;
    const tail = Buffer.concat([ring.subarray(oldest), ring.subarray(0, oldest)]);
    const head = this.#storage.subarray(0, this.#headSize);
    return Buffer.concat(wholeCharacters(head, tail, this.#total - tail.length, encoding));
  }
}
