/** A line of input, which may still grow. */
export interface TypedLine {
  /** As `inked` leaves it. */
  text: string;
  /** Where in `text` an editor may begin. Another program may have taken the keys before that. */
  starts: number[];
  isEntered: boolean;
  /** It is a bracketed paste of several lines, which an editor shows all together. */
  hasBreaks: boolean;
}

/** Readline shows only the end of a long line behind this, on a terminal that cannot wrap. */
export const SCROLL_MARK = '<';
// An editor suggests how to go on in faint or grey text.
const FAINT = ['\x1b[2m', '\x1b[90m'];

export function isPrintable(token: string): boolean {
  return token >= ' ';
}

/** Leaves out what an editor adds or drops at will: blanks, and its marks for a wrap and a scroll. */
export function inked(text: string): string {
  return text.replace(/[\s\p{Cc}\\<]/gu, '');
}

/**
 * Judges whether output is a line editor's drawing of a typed line. However an editor wraps and
 * redraws, all it prints between two moves of the cursor is a stretch of its prompt and that line,
 * which leaves no gap after what it has drawn before.
 */
export class Drawing {
  readonly line: TypedLine;
  readonly prompt: string;
  readonly #skipped: number;
  /** How much of the prompt and the line had been drawn at the last move. */
  #reached: number;
  /** What has been drawn since then, and where that starts. */
  #stretch = '';
  #start: number;
  #freedom: 'none' | 'moved' | 'scrolled' = 'none';
  #isFaint = false;

  /** `prompt` is as `inked` leaves it. */
  constructor(prompt: string, line: TypedLine, skipped: number) {
    this.#skipped = skipped;
    this.line = line;
    this.prompt = prompt;
    this.#reached = this.#start = this.prompt.length;
  }

  get hasBegun(): boolean {
    return this.#drawn > this.prompt.length;
  }

  get isWhole(): boolean {
    // A paste is drawn again when it is entered, with line ends that are not yet the last.
    const drawn = this.line.hasBreaks ? this.#position : this.#drawn;
    return drawn >= this.prompt.length + this.line.text.length - this.#skipped;
  }

  /** `token` is text, a control character or a sequence. False if no editor would print it here. */
  goesOnWith(token: string): boolean {
    if (isPrintable(token)) return (this.#isFaint && this.hasBegun) || this.#draw(token);
    // Some editors wrap with a line end, but none begins with one.
    if (token === '\n' && !this.hasBegun) return false;
    if (token.startsWith('\x1b[') && token.endsWith('m')) this.#isFaint = FAINT.includes(token);
    else this.#move();
    return true;
  }

  #move(): void {
    this.#reached = this.#drawn;
    this.#start = this.#position;
    this.#stretch = '';
    this.#freedom = 'moved';
  }

  #draw(text: string): boolean {
    if (this.#stretch === '' && text.startsWith(SCROLL_MARK)) this.#freedom = 'scrolled';
    const ink = inked(text);
    if (ink === '') return true;
    const whole = this.prompt + this.line.text.slice(this.#skipped);
    const goesOn = whole.startsWith(ink, this.#position);
    this.#stretch += ink;
    if (this.#freedom === 'none' || (goesOn && this.#freedom === 'moved')) return goesOn;
    const latestStart = this.#freedom === 'scrolled' ? whole.length : this.#reached;
    this.#start = whole.lastIndexOf(this.#stretch, latestStart);
    return this.#start >= 0;
  }

  get #position(): number {
    return this.#start + this.#stretch.length;
  }

  get #drawn(): number {
    return Math.max(this.#reached, this.#position);
  }
}
