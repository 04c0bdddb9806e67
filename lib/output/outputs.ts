import { asString, isText, type OutputEncoding, withWholeEnd } from './encodings.js';
import { wholeLines } from './quotes.js';
import { type Omission, OutputStore } from './store.js';

export type OutputStream = 'stdout' | 'stderr';

export interface KeptOutput {
  stdout: string | Buffer;
  stderr: string | Buffer;
  droppedBytes: number;
  omitted?: { stdout?: Omission; stderr?: Omission };
}

/** The bytes are valid only during the call. `text` decodes them. */
export type OutputReader = (stream: OutputStream, characters: Buffer, text: () => string) => void;

/** Rewrites one stream before it is kept. It may hold text back for as long as that can change. */
export interface OutputFilter {
  /** Returns the text that can no longer change. */
  add(piece: string): string;
  readonly unsettled: string;
}

export interface OutputSettings {
  maxOutput: number;
  encoding: OutputEncoding;
  /** As for `OutputStore`. */
  leadIn?: number;
  /** A reader still gets the output as it came. */
  filters?: Record<OutputStream, OutputFilter> | undefined;
}

const STREAMS = ['stdout', 'stderr'] as const;
const NOTHING: Buffer = Buffer.alloc(0);
const LAST_LINES_SIZE = 65_536;

/** Both streams of a command: what is kept of them, and what a reader gets as they arrive. */
export class Outputs {
  readonly stdout: OutputStore;
  readonly stderr: OutputStore;
  readonly #encoding: BufferEncoding;
  readonly #reader: OutputReader | undefined;
  #filters: OutputSettings['filters'];
  /** The start of a character waits here for its end, so that no reader's cursor falls inside one. */
  readonly #unfinished = { stdout: NOTHING, stderr: NOTHING };

  constructor(
    { maxOutput, encoding, leadIn, filters }: OutputSettings,
    keeps: 'head and tail' | 'tail',
    reader?: OutputReader,
  ) {
    const headSize = keeps === 'tail' ? 0 : Math.floor(maxOutput / 2);
    this.stdout = new OutputStore(maxOutput, headSize, encoding, leadIn);
    this.stderr = new OutputStore(maxOutput, headSize, encoding, leadIn);
    this.#encoding = asString(encoding);
    this.#reader = reader;
    this.#filters = filters;
  }

  /** `slot` is the command's descriptor. Throws what the reader throws. */
  add(slot: number, chunk: Buffer): void {
    const stream = slot === 1 ? 'stdout' : 'stderr';
    this.#pass(stream, this.#reader || this.#filters ? this.#completed(stream, chunk) : chunk);
  }

  /** No more output comes: passes on what never got its end. Throws what the reader throws. */
  flush(): void {
    for (const stream of STREAMS) {
      const rest = this.#unfinished[stream];
      this.#unfinished[stream] = NOTHING;
      this.#pass(stream, rest);
    }
  }

  /** For when no more output comes. */
  kept(): KeptOutput {
    this.#drainFilters();
    const kept: KeptOutput = { stdout: '', stderr: '', droppedBytes: 0 };
    for (const stream of STREAMS) {
      const { output, omitted } = this[stream].excerpt();
      kept[stream] = output;
      if (!omitted) continue;
      kept.droppedBytes += omitted.bytes;
      kept.omitted = { ...kept.omitted, [stream]: omitted };
    }
    return kept;
  }

  /** For a message to quote from. */
  lastLines(stream: OutputStream): string {
    const store = this[stream];
    const encoding = isText(this.#encoding) ? this.#encoding : 'utf8';
    const from = Math.max(0, store.end - LAST_LINES_SIZE);
    // An odd cursor would shift all of UTF-16.
    const { text, missedBytes } = store.read(from - (from % 2), encoding);
    return from + missedBytes > 0 ? wholeLines(text) : text;
  }

  release(): void {
    for (const stream of STREAMS) this[stream].release();
  }

  #completed(stream: OutputStream, chunk: Buffer): Buffer {
    const start = this.#unfinished[stream];
    const bytes = start.length > 0 ? Buffer.concat([start, chunk]) : chunk;
    const whole = withWholeEnd(bytes, this.#encoding);
    this.#unfinished[stream] = Buffer.from(bytes.subarray(whole.length));
    return whole;
  }

  #pass(stream: OutputStream, bytes: Buffer): void {
    if (bytes.length === 0) return;
    const text = () => bytes.toString(this.#encoding);
    const filter = this.#filters?.[stream];
    this[stream].add(filter ? Buffer.from(filter.add(text()), this.#encoding) : bytes);
    this.#reader?.(stream, bytes, text);
  }

  #drainFilters(): void {
    const filters = this.#filters;
    if (!filters) return;
    this.#filters = undefined;
    for (const stream of STREAMS) {
      this[stream].add(Buffer.from(filters[stream].unsettled, this.#encoding));
    }
  }
}
