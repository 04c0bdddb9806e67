// native/common/frame.h says what each kind holds.

export const LINK_VERSION = 1;
export const LARGEST_BODY = 4 * 1024 * 1024;
const HEAD_SIZE = 32;

export const Kind = {
  hello: 1,
  input: 2,
  endInput: 3,
  answer: 4,
  resize: 5,
  stop: 6,
  signal: 7,
  setTimeout: 8,
  setLease: 9,
  members: 10,
  usage: 11,
  waiter: 12,
  release: 13,
  modes: 14,
  welcome: 64,
  output: 65,
  event: 66,
} as const;

export interface Frame {
  kind: number;
  numbers: [number, number, number];
  /** Valid only until the next bytes are decoded. */
  body: Buffer;
}

export function encodeFrame(kind: number, numbers: number[] = [], body: Uint8Array | string = '') {
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  const head = Buffer.alloc(HEAD_SIZE);
  head.writeUInt32LE(bytes.length);
  head.writeUInt32LE(kind, 4);
  for (const [place, number] of numbers.entries()) {
    head.writeBigInt64LE(BigInt(Math.ceil(number)), 8 + place * 8);
  }
  return Buffer.concat([head, bytes]);
}

/** Finds the frames in a stream, which it reads into a buffer of its own. */
export class FrameDecoder {
  #buffer = Buffer.allocUnsafeSlow(256 * 1024);
  #start = 0;
  #end = 0;

  /** Where the next bytes are to go. */
  room(): Buffer {
    const unread = this.#buffer.subarray(this.#start, this.#end);
    if (unread.length === 0 || this.#end > this.#buffer.length / 2) {
      const needed = unread.length < HEAD_SIZE ? 0 : 2 * (HEAD_SIZE + unread.readUInt32LE());
      const grown = Math.min(needed, 2 * (HEAD_SIZE + LARGEST_BODY));
      if (grown > this.#buffer.length) this.#buffer = Buffer.allocUnsafeSlow(grown);
      [this.#start, this.#end] = [0, unread.copy(this.#buffer)];
    }
    return this.#buffer.subarray(this.#end);
  }

  filled(count: number): void {
    this.#end += count;
  }

  /** Throws if the stream is not made of frames. */
  next(): Frame | undefined {
    const [buffer, start] = [this.#buffer, this.#start];
    if (this.#end - start < HEAD_SIZE) return undefined;
    const length = buffer.readUInt32LE(start);
    if (length > LARGEST_BODY) throw new RangeError(`A frame of ${length} bytes`);
    if (this.#end - start < HEAD_SIZE + length) return undefined;
    this.#start += HEAD_SIZE + length;
    const numberAt = (offset: number): number => Number(buffer.readBigInt64LE(start + offset));
    return {
      kind: buffer.readUInt32LE(start + 4),
      numbers: [numberAt(8), numberAt(16), numberAt(24)],
      body: buffer.subarray(start + HEAD_SIZE, this.#start),
    };
  }
}
