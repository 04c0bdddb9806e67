// Reads the file that native/keeper/steward/ring.h writes. See docs/formats.md.
import { join } from 'node:path';
import type { TerminalSize } from '../binding/index.js';
import { closeSync, fileConstants, fstatSync, openSync, readSync } from '../runtime/index.js';

const MAGIC = 'pgoutput';
const VERSION = 1;
const DATA_OFFSET = 512;
const RESIZES_OFFSET = 64;
const RESIZE_SIZE = 16;
const RESIZES_KEPT = (DATA_OFFSET - RESIZES_OFFSET) / RESIZE_SIZE;

export interface RingHeader {
  room: number;
  /** What the file holds lies between these two. */
  start: number;
  end: number;
  /** A time of the wall clock, while the lease runs. */
  leaseEnd: number | undefined;
  /** The latest, in order. */
  resizes: (TerminalSize & { at: number })[];
}

/** Undefined if the file is missing, or is no ring that this release can read. */
export function withRing<T>(
  folder: string,
  name: string,
  use: (ring: Ring, header: RingHeader) => T,
): T | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(join(folder, name), fileConstants.O_NONBLOCK ?? 'r');
  } catch {
    return undefined;
  }
  try {
    const ring = new Ring(descriptor);
    const header = fstatSync(descriptor).isFile() ? ring.header() : undefined;
    return header && use(ring, header);
  } finally {
    closeSync(descriptor);
  }
}

export class Ring {
  readonly #descriptor: number;

  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  header(): RingHeader | undefined {
    const bytes = Buffer.alloc(DATA_OFFSET);
    const isWhole = readSync(this.#descriptor, bytes, 0, DATA_OFFSET, 0) === DATA_OFFSET;
    return isWhole ? parseHeader(bytes) : undefined;
  }

  /**
   * Reads from `from` into `room`, no further than the file's wrap. `missed` bytes came before
   * `bytes`, and are no longer in the file. Undefined if the file has been damaged.
   */
  read(
    header: RingHeader,
    from: number,
    room: Buffer,
  ): { missed: number; bytes: Buffer } | undefined {
    const place = from % header.room;
    const wanted = Math.min(room.length, header.room - place);
    const count = readSync(this.#descriptor, room, 0, wanted, DATA_OFFSET + place);
    // The steward may have written over some of that meanwhile.
    const afterwards = count > 0 ? this.header() : undefined;
    if (!afterwards) return undefined;
    const missed = Math.min(Math.max(afterwards.start - from, 0), count);
    return { missed, bytes: room.subarray(missed, count) };
  }
}

export function parseHeader(bytes: Buffer): RingHeader | undefined {
  const numberAt = (offset: number): number => Number(bytes.readBigUInt64LE(offset));
  const fields = [8, 16, 24, 32, 40, 48, 56].map(numberAt);
  const [version, room = 0, kept = 0, first = 0, end = 0, leaseEnd, count = 0] = fields;
  const isSound = fields.every(Number.isSafeInteger) && kept <= room && first <= end;
  if (bytes.toString('latin1', 0, 8) !== MAGIC || version !== VERSION || !isSound) return undefined;
  const length = Math.min(count, RESIZES_KEPT);
  const resizes = Array.from({ length }, (_, index) => {
    const offset = RESIZES_OFFSET + ((count - length + index) % RESIZES_KEPT) * RESIZE_SIZE;
    const [columns, rows] = [bytes.readUInt16LE(offset + 8), bytes.readUInt16LE(offset + 12)];
    return { at: numberAt(offset), columns: columns || 1, rows: rows || 1 };
  });
  return {
    room,
    start: Math.max(first, end - kept),
    end,
    leaseEnd:
      leaseEnd === Number.MAX_SAFE_INTEGER ? Number.POSITIVE_INFINITY : leaseEnd || undefined,
    resizes,
  };
}
