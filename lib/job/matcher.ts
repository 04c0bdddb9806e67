import { PlainText } from '../output/index.js';

/** How far back a regular expression is sure to see. Without a bound, each search would cost more. */
export const LONGEST_MATCH = 65_536;
// So much more stays in front, so that `^` and `\b` do not take the cut for a beginning.
const MARGIN = 2;

/** Looks for a pattern in a stream of text, through its escape sequences. */
export class Matcher {
  readonly #pattern: string | RegExp;
  readonly #reach: number;
  readonly #namesLineEnd: boolean;
  /** Undefined if the pattern itself asks for an escape sequence. */
  readonly #plain: PlainText | undefined;
  #text = '';
  #isCut = false;

  constructor(pattern: string | RegExp) {
    const isText = typeof pattern === 'string';
    const spelling = isText ? JSON.stringify(pattern) : pattern.source;
    const namesEscape = /\\(x|u00)1b/i.test(spelling) || spelling.includes('\x1b');
    this.#pattern = isText
      ? pattern
      : new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, '')}g`);
    // Any character of a string may be a line end, which takes two.
    this.#reach = isText ? pattern.length * 2 : LONGEST_MATCH;
    this.#namesLineEnd = spelling.includes('\\n');
    this.#plain = namesEscape ? undefined : new PlainText();
  }

  add(piece: string): void {
    this.#text += this.#plain?.of(piece) ?? piece;
  }

  /** The first match in what was added, if there is one. */
  search(): string | undefined {
    const text = this.#text;
    // A terminal turns each '\n' that a program prints into '\r\n'.
    const triesBoth = this.#namesLineEnd && text.includes('\r\n');
    const match =
      this.#find(text) ?? (triesBoth ? this.#find(text.replaceAll('\r\n', '\n')) : undefined);
    const surplus = text.length - this.#reach - MARGIN;
    if (surplus > 0) {
      this.#text = text.slice(surplus);
      this.#isCut = true;
    }
    return match;
  }

  #find(text: string): string | undefined {
    const pattern = this.#pattern;
    if (typeof pattern === 'string') return text.includes(pattern) ? pattern : undefined;
    pattern.lastIndex = this.#isCut ? MARGIN : 0;
    return pattern.exec(text)?.[0];
  }
}
