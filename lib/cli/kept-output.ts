// Output is read from its file, and only as fast as it is taken. That is nothing to a job's lease.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { quoted } from '../errors/index.js';
import { hasEnded, type LedgerRecord, statusOf, stewardOf } from '../ledger/index.js';
import { Ring, readJournal, type Steward, stewardLives, tellsEnd } from '../steward/index.js';

const PIECE = 2 ** 16;
const POLL = 50;

export interface Piece {
  /** Bytes before `text` that were no longer kept. */
  missed: number;
  /** In latin1, so that a character is a byte. */
  text: string;
}

/** The ring of a job, or the log of what `ensure` started. */
export class KeptOutput {
  cursor = 0;
  readonly folder: string;
  readonly #steward: Steward | undefined;
  readonly #record: LedgerRecord;
  // It stays open, as a stop removes the file right after the job's last words.
  readonly #descriptor: number;
  readonly #ring: Ring | undefined;
  #isClosed = false;
  #wake: (() => void) | undefined;

  constructor(dir: string, record: LedgerRecord) {
    const { name, options, log } = record;
    this.#record = record;
    this.#steward = stewardOf(dir, record);
    this.folder = this.#steward?.folder ?? dir;
    const path = options ? join(this.folder, 'output') : log;
    if (path === undefined) throw new Error(`The ledger keeps no output of ${quoted(name)}`);
    this.#descriptor = openSync(path, constants.O_NONBLOCK ?? 'r');
    if (!fstatSync(this.#descriptor).isFile()) throw new Error(`${path} is not a regular file`);
    this.#ring = options && new Ring(this.#descriptor);
  }

  /** What is there now. */
  *soFar(): Generator<Piece> {
    for (const end = this.#end(); !this.#isClosed && this.cursor < end; ) {
      const piece = this.#read();
      if (piece.missed + piece.text.length === 0) return;
      this.cursor += piece.missed + piece.text.length;
      yield piece;
    }
  }

  /** All that comes until the tree has ended. */
  async *toTheEnd(): AsyncGenerator<Piece> {
    while (!this.#isClosed) {
      const [isLast, before] = [this.#hasEnded(), this.cursor];
      // A log may have been truncated.
      if (this.#end() < this.cursor) this.cursor = 0;
      yield* this.soFar();
      if (isLast) return;
      if (this.cursor === before) await this.#pause();
    }
  }

  /** There may be more to read. */
  wake(): void {
    this.#wake?.();
  }

  close(): void {
    if (!this.#isClosed) closeSync(this.#descriptor);
    this.#isClosed = true;
    this.wake();
  }

  #end(): number {
    if (this.#isClosed) return this.cursor;
    return this.#ring ? this.#header(this.#ring).end : fstatSync(this.#descriptor).size;
  }

  #read(): Piece {
    const room = Buffer.allocUnsafe(PIECE);
    if (!this.#ring) {
      const count = readSync(this.#descriptor, room, 0, PIECE, this.cursor);
      return { missed: 0, text: room.toString('latin1', 0, count) };
    }
    const header = this.#header(this.#ring);
    const from = Math.max(this.cursor, header.start);
    const lost = from - this.cursor;
    if (from === header.end) return { missed: lost, text: '' };
    const piece = this.#ring.read(header, from, room.subarray(0, header.end - from));
    if (!piece) throw this.#damaged();
    return { missed: lost + piece.missed, text: piece.bytes.toString('latin1') };
  }

  #header(ring: Ring) {
    const header = ring.header();
    if (!header) throw this.#damaged();
    return header;
  }

  #damaged(): Error {
    return new Error(`The output in ${this.folder} is damaged, or is that of a newer release`);
  }

  #hasEnded(): boolean {
    if (!this.#steward) return hasEnded(statusOf(this.#record));
    if (!stewardLives(this.#steward)) return true;
    return tellsEnd(readJournal(this.folder).entries);
  }

  #pause(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, POLL);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
