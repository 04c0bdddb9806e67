const ESCAPE = '\x1b';
const BELL = '\x07';
// Each opens a sequence that carries a string, such as a window title or a link's address.
const STRING_OPENERS = ']PX^_';
const LONGEST_PARAMETERS = 64;

export type SequenceState = 'text' | 'escape' | 'intermediate' | 'control' | 'string';

export interface SequenceHandler {
  /** All that is outside of escape sequences, line ends and other single controls included. */
  text(text: string): void;
  /** `ESC [`, the parameters, and a final character. */
  control(final: string, parameters: string): void;
  /** `ESC` and one more character. */
  escape?(final: string): void;
}

/** Tells a terminal's escape sequences from the text between them, wherever the pieces are cut. */
export class SequenceParser {
  readonly #handler: SequenceHandler;
  #state: SequenceState;
  /** Undefined in a sequence that is too long, or whose start was not seen. It has no effect. */
  #parameters: string | undefined;

  constructor(handler: SequenceHandler, state: SequenceState = 'text') {
    this.#handler = handler;
    this.#state = state;
  }

  add(piece: string): void {
    for (let at = 0; at < piece.length; at++) {
      if (this.#state === 'text') {
        const next = piece.indexOf(ESCAPE, at);
        if (next !== at) this.#handler.text(piece.slice(at, next < 0 ? undefined : next));
        if (next < 0) return;
        at = next;
      }
      this.#step(piece.charAt(at));
    }
  }

  #step(character: string): void {
    const before = this.#state;
    const after = stateAfter(before, character);
    this.#state = after ?? 'text';
    const parameters = this.#parameters;
    if (after === undefined) this.#handler.text(character);
    else if (after === 'escape') this.#parameters = '';
    else if (before === 'escape' && after === 'text') this.#handler.escape?.(character);
    else if (before !== 'control' || parameters === undefined) return;
    else if (after === 'text') this.#handler.control(character, parameters);
    else if (parameters.length < LONGEST_PARAMETERS) this.#parameters += character;
    else this.#parameters = undefined;
  }
}

/** The first two parameters, which count from 1 and are 1 by default. A private sequence has none. */
export function countsOf(parameters: string): [number, number] | undefined {
  const [all, first, second] = /^(\d*)(?:;(\d*))?$/.exec(parameters) ?? [];
  return all === undefined ? undefined : [Number(first) || 1, Number(second) || 1];
}

/** Undefined if the character breaks the sequence off, and is text itself. */
export function stateAfter(state: SequenceState, character: string): SequenceState | undefined {
  if (character === ESCAPE) return 'escape';
  if (state === 'string') {
    // Binary output can open a string by accident, and must not hide all that follows.
    if (character === '\n' || character === '\r') return undefined;
    return character === BELL ? 'text' : 'string';
  }
  if (character < ' ' || character > '~') return undefined;
  if (state === 'control') return character < '@' ? 'control' : 'text';
  if (state === 'escape' && character === '[') return 'control';
  if (state === 'escape' && STRING_OPENERS.includes(character)) return 'string';
  return character < '0' ? 'intermediate' : 'text';
}
