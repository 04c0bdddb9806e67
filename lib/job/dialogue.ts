import { StringDecoder } from 'node:string_decoder';
import type { TerminalModes } from '../binding/index.js';
import { asString, type OutputEncoding } from '../output/index.js';
import { afterPoll, clearTimeout, setTimeout } from '../runtime/index.js';
import { EchoSorter } from './echo/index.js';
import type { Transcript } from './transcript.js';

// An echo that breaks off for this long was output that began like one.
const ECHO_PATIENCE = 1000;
// Enough to hold a prompt with its colours.
const CONTEXT = 4096;
const MOST_ECHOES = 65_536;

/** Takes a part of the output. Offsets in this file count characters, and cursors count bytes. */
type Follower = (text: string, offset: number, isEcho: boolean) => void;

/** A job's output as the reply to its input: where the last write came, and what was only echo. */
export class Dialogue {
  /** The end of the output as of the last write. */
  lastWrite = 0;
  readonly #transcript: Transcript;
  readonly #encoding: BufferEncoding;
  readonly #followers = new Set<Follower>();
  /** From the first write to a terminal on. */
  #typing: { sorter: EchoSorter; decoder: StringDecoder } | undefined;
  #echoes: { start: number; end: number }[] = [];
  #received = 0;
  #sorted = 0;
  /** What has been sorted and not yet passed on. */
  #parts: { text: string; isEcho: boolean }[] = [];
  #echoedTo = 0;
  #patience: NodeJS.Timeout | undefined;

  constructor(transcript: Transcript, encoding: OutputEncoding) {
    this.#transcript = transcript;
    this.#encoding = asString(encoding);
  }

  /** The cursor behind the last write, and behind all that is or may yet prove to be echo. */
  get echoedTo(): number {
    if (this.#sorted < this.#received) return this.#transcript.end;
    return Math.max(this.lastWrite, this.#echoedTo);
  }

  noteWrite(): void {
    this.lastWrite = this.#transcript.end;
  }

  expectEcho(keys: Uint8Array, modes: TerminalModes | undefined): void {
    const transcript = this.#transcript;
    this.#typing ??= {
      sorter: new EchoSorter(
        transcript.read(Math.max(0, transcript.end - CONTEXT)).text,
        this.#sort,
      ),
      decoder: new StringDecoder(this.#encoding),
    };
    transcript.listeners.add(this.#receive);
    const { sorter, decoder } = this.#typing;
    sorter.expect(decoder.write(Buffer.from(keys.buffer, keys.byteOffset, keys.length)), modes);
  }

  /** Passes on what was held back as the possible start of an echo. */
  giveUpOnEcho(): void {
    this.#typing?.sorter.giveUp();
    this.#passOn();
  }

  /** Gives `reader` the output after `cursor` without the echo, until the result is called. */
  follow(cursor: number, reader: (text: string) => void): () => void {
    const kept = this.#transcript.read(cursor).text;
    const start = this.#received - kept.length;
    const follower = withoutEcho(start, reader);
    let offset = start;
    const replay = (end: number, isEcho: boolean): void => {
      if (end > offset) follower(kept.slice(offset - start, end - start), offset, isEcho);
      offset = Math.max(offset, end);
    };
    for (const echo of this.#echoes) {
      replay(echo.start, false);
      replay(echo.end, true);
    }
    replay(this.#sorted, false);
    this.#followers.add(follower);
    this.#transcript.listeners.add(this.#receive);
    return () => {
      this.#followers.delete(follower);
      // With no listener, the transcript decodes nothing.
      if (this.#followers.size === 0 && !this.#typing)
        this.#transcript.listeners.delete(this.#receive);
    };
  }

  readonly #receive = (text: string): void => {
    this.#received += text.length;
    if (this.#typing) this.#typing.sorter.add(text);
    else this.#sort(text, false);
    this.#passOn();
  };

  readonly #sort = (text: string, isEcho: boolean): void => {
    const last = this.#parts.at(-1);
    if (last?.isEcho === isEcho) last.text += text;
    else this.#parts.push({ text, isEcho });
  };

  #passOn(): void {
    const parts = this.#parts.splice(0);
    for (const { text, isEcho } of parts) {
      const offset = this.#sorted;
      this.#sorted += text.length;
      if (isEcho) this.#remember(offset, this.#sorted);
      for (const follower of this.#followers) follower(text, offset, isEcho);
    }
    if (parts.some(({ isEcho }) => isEcho)) {
      const last = parts.at(-1);
      const since = last?.isEcho === false ? Buffer.byteLength(last.text, this.#encoding) : 0;
      this.#echoedTo = this.#transcript.end - since;
    }
    clearTimeout(this.#patience);
    if (this.#sorted < this.#received) this.#awaitRestOfEcho();
  }

  #remember(start: number, end: number): void {
    const last = this.#echoes.at(-1);
    if (last?.end === start) last.end = end;
    else this.#echoes.push({ start, end });
    if (this.#echoes.length > MOST_ECHOES) this.#echoes = this.#echoes.slice(MOST_ECHOES / 2);
  }

  #awaitRestOfEcho(): void {
    const received = this.#received;
    // If the event loop was busy, the rest may be waiting behind this timer.
    const judge = (): void => {
      if (this.#received === received) this.giveUpOnEcho();
    };
    this.#patience = setTimeout(() => afterPoll(judge), ECHO_PATIENCE).unref();
  }
}

/** An echoed line end stays if it ends a line, or the reply would be joined to the prompt. */
function withoutEcho(start: number, reader: (text: string) => void): Follower {
  let isInLine = false;
  return (part, offset, isEcho) => {
    const text = part.slice(Math.max(0, start - offset));
    const shown = isEcho ? (isInLine && text.includes('\n') ? '\r\n' : '') : text;
    if (shown === '') return;
    isInLine = !shown.endsWith('\n');
    reader(shown);
  };
}
