const ESCAPE = '\x1b';
const BELL = '\x07';
// Each opens a sequence that carries a string, such as a window title or a link's address.
const STRING_OPENERS = ']PX^_';

type State = 'text' | 'escape' | 'intermediate' | 'control' | 'string';

/** Takes a terminal's escape sequences out of a stream of text, wherever its pieces are cut. */
export class PlainText {
  #state: State = 'text';

  of(piece: string): string {
    let plain = '';
    for (let at = 0; at < piece.length; at++) {
      if (this.#state === 'text') {
        const next = piece.indexOf(ESCAPE, at);
        if (next < 0) return plain + piece.slice(at);
        plain += piece.slice(at, next);
        at = next;
      }
      const character = piece.charAt(at);
      const state = stateAfter(this.#state, character);
      if (state === undefined) plain += character;
      this.#state = state ?? 'text';
    }
    return plain;
  }
}

/** Undefined if the character breaks the sequence off, and is text itself. */
function stateAfter(state: State, character: string): State | undefined {
  if (character === ESCAPE) return 'escape';
  if (state === 'string') {
    // Binary output can open a string by accident, and must not hide all that follows.
    if (character === '\n') return undefined;
    return character === BELL ? 'text' : 'string';
  }
  if (character < ' ' || character > '~') return undefined;
  if (state === 'control') return character < '@' ? 'control' : 'text';
  if (state === 'escape' && character === '[') return 'control';
  if (state === 'escape' && STRING_OPENERS.includes(character)) return 'string';
  return character < '0' ? 'intermediate' : 'text';
}
