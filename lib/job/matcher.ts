import { PlainText } from '../output/index.js';

/** How far back a regular expression is sure to see. Without a bound, each search would cost more. */
export const LONGEST_MATCH = 65_536;
// So much more stays in front, so that `^` and `\b` do not take the cut for a beginning.
const MARGIN = 2;

interface Match {
  match: string;
  groups?: Record<string, string>;
}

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

  /** The first match in what was added. Unless that `isAll`, one that more text could change waits. */
  search(isAll = true): Match | undefined {
    const text = this.#text;
    // A terminal turns each '\n' that a program prints into '\r\n'.
    const triesBoth = this.#namesLineEnd && text.includes('\r\n');
    const found =
      this.#find(text) ?? (triesBoth ? this.#find(text.replaceAll('\r\n', '\n')) : undefined);
    const isSure = found !== undefined && (isAll || found.length > this.#reach);
    // Without its '\r's, the text from a match on may be half as long as it is here.
    const kept = Math.max(this.#reach, (found?.length ?? 0) * (triesBoth ? 2 : 1));
    const surplus = text.length - kept - MARGIN;
    if (surplus > 0) {
      this.#text = text.slice(surplus);
      this.#isCut = true;
    }
    return isSure ? found.result : undefined;
  }

  /** `length` is that of the text which the match had to choose from. */
  #find(text: string): { result: Match; length: number } | undefined {
    const pattern = this.#pattern;
    if (typeof pattern === 'string') {
      return text.includes(pattern) ? { result: { match: pattern }, length: Infinity } : undefined;
    }
    pattern.lastIndex = this.#isCut ? MARGIN : 0;
    const found = pattern.exec(text);
    return found ? { result: toMatch(found), length: text.length - found.index } : undefined;
  }
}

function toMatch({ 0: match, groups = {} }: RegExpExecArray): Match {
  const matched = Object.entries(groups).filter(([, text]) => text !== undefined);
  return matched.length > 0 ? { match, groups: Object.fromEntries(matched) } : { match };
}
