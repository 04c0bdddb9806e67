import { constants } from 'node:buffer';
import {
  asString,
  isText,
  type OutputEncoding,
  withWholeEnd,
  withWholeStart,
} from './encodings.js';

/** `at` is an index into the output. */
export interface Omission {
  at: number;
  bytes: number;
}

const MARKER_ROOM = 100;
const LONGEST_CHARACTER = 4;
const GROWTH = 4;
// Past this size, touching fresh pages is most of the cost, so text is not moved again.
const LARGE = 2 ** 20;

/** With its line breaks, this is valid at no place in JSON: not even inside a string. */
export function marker(omittedBytes: number): string {
  return `\n[... ${omittedBytes} bytes omitted ...]\n`;
}

/** The most bytes whose excerpt fits into one string or Buffer. */
export function largestOutput(encoding: OutputEncoding): number {
  if (encoding === 'buffer') return Math.min(constants.MAX_LENGTH, 2 ** 32 - 1);
  const longest = constants.MAX_STRING_LENGTH - MARKER_ROOM;
  return /^(hex|base64)/i.test(encoding) ? longest >> 1 : longest;
}

/**
 * One stream's output, up to `limit` bytes. The first `headSize` of them stay, and the rest is a
 * ring that holds the newest. A cursor counts bytes from the stream's start. The ring holds
 * `leadIn` older bytes too, which count as lost, and which only `bytes` gives.
 */
export class OutputStore {
  readonly #limit: number;
  readonly #headSize: number;
  readonly #encoding: OutputEncoding;
  readonly #capacity: number;
  #resizable: ArrayBuffer | undefined;
  #storage: Buffer = Buffer.alloc(0);
  #end = 0;
  #lostUntil = 0;

  constructor(limit: number, headSize: number, encoding: OutputEncoding, leadIn = 0) {
    this.#limit = limit;
    this.#capacity = limit + leadIn;
    this.#headSize = headSize;
    this.#encoding = encoding;
  }

  get end(): number {
    return this.#end;
  }

  add(chunk: Buffer): void {
    this.#reserve(Math.min(this.#end + chunk.length, this.#capacity));
    const inHead = this.#end < this.#headSize ? chunk.copy(this.#head, this.#end) : 0;
    this.#end += chunk.length;
    const newest = chunk.subarray(Math.max(inHead, chunk.length - this.#ringSize));
    if (newest.length === 0) return;
    const beforeWrap = newest.copy(this.#storage, this.#placeOf(this.#end - newest.length));
    newest.copy(this.#storage, this.#headSize, beforeWrap);
  }

  /** So many bytes never reached it. What came before them counts as lost too. */
  skip(count: number): void {
    this.#reserve(Math.min(this.#end + count, this.#capacity));
    this.#end += count;
    this.#lostUntil = this.#end;
  }

  /** What came after `cursor`, or as much of its end as is kept with no gap. */
  read(cursor: number, encoding = asString(this.#encoding)): { text: string; missedBytes: number } {
    const start = this.firstKept(cursor, encoding);
    return { text: this.bytes(start).toString(encoding), missedBytes: start - cursor };
  }

  /** `cursor`, or if output after it is lost, the first whole character that is kept. */
  firstKept(cursor: number, encoding = this.#encoding): number {
    const inRing = this.#end <= this.#limit ? 0 : this.#end - (this.#limit - this.#headSize);
    const oldest = Math.max(inRing, this.#lostUntil);
    if (cursor >= oldest) return cursor;
    const first = this.bytes(oldest, Math.min(oldest + LONGEST_CHARACTER, this.#end));
    return oldest + first.length - withWholeStart(first, oldest, encoding).length;
  }

  /** They must still be held, and are valid until the next `add`. */
  bytes(from: number, to = this.#end): Buffer {
    const length = to - from;
    const first = this.#storage.subarray(this.#placeOf(from)).subarray(0, length);
    const wrapped = this.#storage.subarray(this.#headSize).subarray(0, length - first.length);
    return wrapped.length > 0 ? Buffer.concat([first, wrapped]) : first;
  }

  /** All that is kept, in whole characters. Text has a marker where the rest is missing. */
  excerpt(): { output: string | Buffer; omitted?: Omission } {
    const encoding = this.#encoding;
    const decode = (bytes: Buffer) => (encoding === 'buffer' ? bytes : bytes.toString(encoding));
    const tail = this.bytes(this.firstKept(0));
    if (tail.length === this.#end) return { output: decode(tail) };
    const head = withWholeEnd(this.#head, encoding);
    const start = decode(head);
    const bytes = this.#end - head.length - tail.length;
    const output = isText(encoding)
      ? start + marker(bytes) + decode(tail)
      : decode(Buffer.concat([head, tail]));
    return { output, omitted: { at: start.length, bytes } };
  }

  /** Returns the memory now, not at the next collection. Nothing can be read afterwards. */
  release(): void {
    this.#resizable?.resize(0);
  }

  get #head(): Buffer {
    return this.#storage.subarray(0, this.#headSize);
  }

  get #ringSize(): number {
    return this.#capacity - this.#headSize;
  }

  #placeOf(cursor: number): number {
    if (cursor <= this.#headSize) return cursor;
    return this.#headSize + ((cursor - this.#headSize) % this.#ringSize || 0);
  }

  #reserve(needed: number): void {
    if (needed <= this.#storage.length) return;
    // Web APIs refuse a view of a resizable buffer, so a caller must not get one.
    if (needed > LARGE && this.#encoding !== 'buffer') this.#growInPlace(needed + LARGE);
    // Zeroed, since the caller may get a view of it. Pages that stay unused cost nothing.
    else this.#moveTo(Buffer.alloc(Math.min(needed * GROWTH, this.#capacity)));
  }

  #growInPlace(wanted: number): void {
    const size = Math.min(wanted, this.#capacity);
    if (this.#resizable) {
      this.#resizable.resize(size);
      this.#storage = Buffer.from(this.#resizable, 0, size);
    } else {
      this.#resizable = new ArrayBuffer(size, { maxByteLength: this.#capacity });
      this.#moveTo(Buffer.from(this.#resizable, 0, size));
    }
  }

  #moveTo(larger: Buffer): void {
    this.#storage.copy(larger, 0, 0, this.#end);
    this.#storage = larger;
  }
}
