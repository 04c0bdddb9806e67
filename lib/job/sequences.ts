// Escape sequences, for readers that need to know which one came. PlainText only removes them.
import { type SequenceState, stateAfter } from '../output/index.js';

const ESCAPE = '\x1b';
// One that is longer was opened by accident, by binary output.
const LONGEST_SEQUENCE = 4096;

/** The source of a RegExp for one whole sequence. */
export const SEQUENCE = String.raw`\x1b(?:\[[ -?]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])`;
const UNFINISHED = String.raw`\x1b(?:\[[ -?]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$`;

/** Cuts a stream of text anew, so that no piece ends inside a sequence. */
export class WholeSequences {
  readonly #unfinished = new RegExp(UNFINISHED, 'g');
  #rest = '';

  of(piece: string): string {
    const text = this.#rest + piece;
    // A string's terminator has an escape of its own, so the last two matter.
    const lastButOne = text.lastIndexOf(ESCAPE, text.lastIndexOf(ESCAPE) - 1);
    this.#unfinished.lastIndex = Math.max(lastButOne, text.length - LONGEST_SEQUENCE);
    const end = this.#unfinished.exec(text)?.index ?? text.length;
    this.#rest = text.slice(end);
    return text.slice(0, end);
  }

  /** Hands over the start of a sequence that is not going to be finished. */
  flush(): string {
    const rest = this.#rest;
    this.#rest = '';
    return rest;
  }
}

/** The state that `bytes` lead to. Only what follows their last `ESC` can matter. */
export function stateAcross(
  bytes: Buffer,
  encoding: BufferEncoding,
  before: SequenceState,
): SequenceState {
  const last = bytes.lastIndexOf(ESCAPE, undefined, encoding);
  if (last < 0 && before === 'text') return before;
  let state = before;
  for (const character of bytes.toString(encoding, Math.max(0, last))) {
    state = stateAfter(state, character) ?? 'text';
    if (state === 'text') break;
  }
  return state;
}
