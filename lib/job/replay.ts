import { StringDecoder } from 'node:string_decoder';
import type { TerminalSize } from '../binding/index.js';
import type { OutputStore, SequenceState } from '../output/index.js';
import type { Renderer } from '../plain/index.js';
import { loadPlain } from '../run/index.js';
import { stateAcross } from './sequences.js';

/** So much output before a cursor tells what its reader has seen of the lines that can still change. */
const LOOK_BACK = 65_536;
/** A replay can start at each multiple of this. */
const STRIDE = 16_384;
/** What the store must hold beyond the output that can be read. */
export const LEAD_IN = LOOK_BACK + STRIDE;

/** Gives the plain text after any cursor, by rendering the output again from a little before it. */
export class Replay {
  readonly #store: OutputStore;
  readonly #encoding: BufferEncoding;
  /** The strides that begin inside an escape sequence, which can be longer than any look back. */
  readonly #openSequences = new Map<number, SequenceState>();
  #state: SequenceState = 'text';
  /** The sizes of the terminal, oldest first, by the cursor at which each began. None on pipes. */
  readonly #sizes = new Map<number, TerminalSize>();

  constructor(store: OutputStore, encoding: BufferEncoding, terminal: TerminalSize | undefined) {
    this.#store = store;
    this.#encoding = encoding;
    if (terminal) this.resize(terminal);
  }

  /** The store has just taken these bytes. */
  note(bytes: Buffer): void {
    const start = this.#store.end - bytes.length;
    for (let at = start; at < this.#store.end; ) {
      const next = Math.min(strideOf(at) + STRIDE, this.#store.end);
      const part = bytes.subarray(at - start, next - start);
      this.#state = stateAcross(part, this.#encoding, this.#state);
      if (next % STRIDE === 0 && this.#state !== 'text') this.#noteOpenSequence(next);
      at = next;
    }
  }

  resize(size: TerminalSize): void {
    this.#sizes.set(this.#store.end, size);
    const outdated = [...this.#sizes.keys()].filter((cursor) => cursor <= this.#oldest);
    for (const cursor of outdated.slice(0, -1)) this.#sizes.delete(cursor);
  }

  read(from: number): { text: string; missedBytes: number } {
    const { end } = this.#store;
    const kept = this.#store.firstKept(from);
    const missedBytes = kept - from;
    if (kept === end) return { text: '', missedBytes };
    // A reader who has missed output has seen nothing of the lines that follow it.
    const start = missedBytes > 0 ? kept : strideOf(Math.max(0, from - LOOK_BACK));
    const renderer = this.#rendererAt(start);
    const decoder = new StringDecoder(this.#encoding);
    const settled = this.#render(renderer, decoder, start, kept);
    const lineStart = settled.slice(settled.lastIndexOf('\n') + 1);
    const before = lineStart + renderer.unsettled;
    const added = this.#render(renderer, decoder, kept, end) + renderer.add(decoder.end());
    return { text: loadPlain().news(before, lineStart + added + renderer.unsettled), missedBytes };
  }

  get #oldest(): number {
    return this.#store.firstKept(0) - LEAD_IN;
  }

  #noteOpenSequence(stride: number): void {
    this.#openSequences.set(stride, this.#state);
    for (const cursor of this.#openSequences.keys()) {
      if (cursor >= this.#oldest) break;
      this.#openSequences.delete(cursor);
    }
  }

  #rendererAt(start: number): Renderer {
    const stride = strideOf(start);
    const before = this.#openSequences.get(stride) ?? 'text';
    const state = stateAcross(this.#store.bytes(stride, start), this.#encoding, before);
    const [, size] = [...this.#sizes].findLast(([cursor]) => cursor <= start) ?? [];
    return new (loadPlain().Renderer)(size, start > 0 ? state : undefined);
  }

  /** Returns the text that settles. */
  #render(renderer: Renderer, decoder: StringDecoder, from: number, to: number): string {
    let settled = '';
    let at = from;
    const advanceTo = (stop: number): void => {
      while (at < stop) {
        const next = Math.min(at + STRIDE, stop);
        settled += renderer.add(decoder.write(this.#store.bytes(at, next)));
        at = next;
      }
    };
    for (const [cursor, size] of this.#sizes) {
      if (cursor < from || cursor >= to) continue;
      advanceTo(cursor);
      renderer.resize(size);
    }
    advanceTo(to);
    return settled;
  }
}

function strideOf(cursor: number): number {
  return cursor - (cursor % STRIDE);
}
