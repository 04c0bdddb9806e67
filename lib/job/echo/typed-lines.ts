import { SEQUENCE } from '../sequences.js';
import { inked, SCROLL_MARK, type TypedLine } from './drawing.js';

const KEYS = String.raw`${SEQUENCE}|\P{Cc}+|[^]`;
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
const INTERRUPT = '\x03';
const MOST_LINES = 1024;
const LONGEST_LINE = 2 ** 20;

/** The lines that were typed and that no editor has drawn yet, oldest first. Most never are. */
export class TypedLines {
  #lines: TypedLine[] = [];
  #open: TypedLine | undefined;
  #initials: Set<string> | undefined;
  #isPasting = false;

  get all(): readonly TypedLine[] {
    return this.#lines;
  }

  /** Returns the lines that these keys begin. */
  type(keys: string): TypedLine[] {
    const known = this.#lines.length;
    for (const [key] of keys.matchAll(new RegExp(KEYS, 'gu'))) this.#press(key);
    const begun = this.#lines.slice(known).slice(-MOST_LINES);
    this.#lines = this.#lines.slice(-MOST_LINES);
    this.#initials = undefined;
    return begun;
  }

  /** Those whose drawing may start with this word. */
  startingLike(word: string): readonly TypedLine[] {
    if (word.startsWith(SCROLL_MARK)) return this.#lines;
    const initial = inked(word).charAt(0);
    this.#initials ??= new Set(this.#lines.flatMap(initialsOf));
    if (initial === '' || !this.#initials.has(initial)) return [];
    return this.#lines.filter((line) => initialsOf(line).includes(initial));
  }

  /** Nobody is drawing the unfinished line, so it may have been a key such as a pager's `q`. */
  mayRestart(): void {
    if (this.#open?.text) this.#open.starts = [0, this.#open.text.length];
  }

  /** Input is read in order, so whoever has read a line leaves none of the earlier ones. */
  forgetThrough(line: TypedLine): void {
    this.#lines.splice(0, this.#lines.indexOf(line) + 1);
  }

  #press(key: string): void {
    if (!this.#open) {
      this.#open = { text: '', starts: [0], isEntered: false, hasBreaks: false };
      this.#lines.push(this.#open);
    }
    const line = this.#open;
    const isEnter = key === '\r' || key === '\n';
    if (key === PASTE_START || key === PASTE_END) this.#isPasting = key === PASTE_START;
    else if (isEnter && this.#isPasting) line.hasBreaks = true;
    else if (key === INTERRUPT) line.text += '^C';
    // A character that is deleted again stays in the text, since it has been drawn.
    else if (!key.startsWith('\x1b')) line.text += inked(key);
    line.isEntered = key === INTERRUPT || (isEnter && !this.#isPasting);
    if (line.isEntered || line.text.length > LONGEST_LINE) this.#open = undefined;
  }
}

function initialsOf({ text, starts }: TypedLine): string[] {
  return starts.map((start) => text.charAt(start));
}
