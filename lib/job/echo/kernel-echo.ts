import type { SortedOutput } from './types.js';

// Ends a segment of what is owed. It stands for a key whose echo depends on the line so far.
const BREAK = '\0';
// ^D, ^O, ^Q, ^R, ^S, ^U, ^V, ^W and Delete.
const EDITING_KEYS = '\x04\x0f\x11\x12\x13\x15\x16\x17\x7f';
// ^C, ^Z and ^\ also discard the output that has not been read.
const SIGNAL_KEYS = ['\x03', '\x1a', '\x1c'];
const SEGMENT = new RegExp(`^[^${BREAK}\n]*\n?`);
const LONGEST_SEGMENT = 4096;
// A shorter one may well be the end of a word that was printed just before the write.
const TELLING_LENGTH = 8;
const MOST_OWED = 2 ** 24;

/**
 * Finds the echo of a terminal whose ECHO mode is on. Its text is known, but output may come before
 * it and between its lines. Each segment is taken once, so a copy that the program prints is output.
 */
export class KernelEcho {
  readonly #pass: SortedOutput;
  #owed = '';
  /** Where to go on in `#owed` if the echo before that turns out to be lost. Zero if none can be. */
  #resumeAt = 0;
  #hasOutputSinceKeys = false;
  /** The end of the output, which the start of a segment may be. */
  #held = '';

  constructor(pass: SortedOutput) {
    this.#pass = pass;
  }

  expect(keys: string): void {
    const lastSignal = Math.max(...SIGNAL_KEYS.map((key) => keys.lastIndexOf(key)));
    if (lastSignal > 0) this.#owe(keys.slice(0, lastSignal));
    if (lastSignal >= 0 || this.#hasOutputSinceKeys) this.#resumeAt = this.#owed.length;
    this.#hasOutputSinceKeys = false;
    this.#owe(keys.slice(Math.max(lastSignal, 0)));
    this.#forget(Math.max(0, this.#owed.length - MOST_OWED));
  }

  add(piece: string): void {
    this.#hasOutputSinceKeys = true;
    let text = this.#held + piece;
    this.#held = '';
    while (text !== '' && this.#owed !== '') {
      const next = this.#locate(text, 0);
      const later = next.at > 0 && this.#resumeAt > 0 ? this.#locate(text, this.#resumeAt) : next;
      const { at, length, owedAt } = later.at < next.at ? later : next;
      if (at > 0) this.#pass(text.slice(0, at), false);
      if (at + length > text.length) {
        this.#held = text.slice(at);
        return;
      }
      this.#pass(text.slice(at, at + length), true);
      text = text.slice(at + length);
      this.#forget(owedAt + length);
    }
    if (text !== '') this.#pass(text, false);
  }

  /** What is held back was output after all. */
  giveUp(): void {
    const held = this.#held;
    this.#held = '';
    if (held !== '') this.#pass(held, false);
  }

  #owe(keys: string): void {
    this.#owed += keys.replace(/\p{Cc}/gu, echoOf) + BREAK;
  }

  #forget(length: number): void {
    const end = this.#pastBreaks(length);
    this.#owed = this.#owed.slice(end);
    this.#resumeAt = Math.max(0, this.#resumeAt - end);
  }

  #pastBreaks(index: number): number {
    let end = index;
    while (this.#owed[end] === BREAK) end++;
    return end;
  }

  #locate(text: string, from: number): { at: number; length: number; owedAt: number } {
    const owedAt = this.#pastBreaks(from);
    const [segment = ''] = SEGMENT.exec(this.#owed.slice(owedAt, owedAt + LONGEST_SEGMENT)) ?? [];
    return { at: segment ? placeOf(segment, text) : Infinity, length: segment.length, owedAt };
  }
}

function echoOf(key: string): string {
  if (key === '\r' || key === '\n') return '\r\n';
  if (EDITING_KEYS.includes(key)) return BREAK;
  return key === '\t' || key > '\x7f' ? key : `^${String.fromCharCode(key.charCodeAt(0) + 64)}`;
}

/** Where `text` holds the segment, or else ends with a start of it, which may be empty. */
function placeOf(segment: string, text: string): number {
  const endsWord = (at: number): boolean =>
    segment.length < TELLING_LENGTH && /^\w\w/.test(text.charAt(at - 1) + segment);
  const isCandidate = (at: number): boolean => at === 0 || !endsWord(at);
  for (let at = text.indexOf(segment); at >= 0; at = text.indexOf(segment, at + 1)) {
    if (isCandidate(at)) return at;
  }
  let at = Math.max(0, text.length - segment.length + 1);
  while (at < text.length && !(segment.startsWith(text.slice(at)) && isCandidate(at))) at++;
  return at;
}
