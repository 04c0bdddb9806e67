import { Allowance } from './allowance.js';
import { countsOf, SequenceParser } from './sequences.js';

// Programs ask for a far corner to learn the size of the terminal.
const LONGEST_MOVE = 500;

/**
 * Takes a terminal's escape sequences out of a stream of text, wherever its pieces are cut. Nothing
 * is ever taken back, so overwritten text stays. Windows' conhost moves the cursor in place of
 * spaces and empty lines, so moves to the right and down become those.
 */
export class PlainText {
  readonly #allowance = new Allowance();
  readonly #parser = new SequenceParser({
    text: (text) => this.#print(text),
    control: (final, parameters) => this.#obey(final, parameters),
  });
  #plain = '';
  /** Unknown until a move names it. Once the screen scrolls, it is too high. */
  #row = Number.POSITIVE_INFINITY;
  #column = 0;
  /** The column up to which the line has been given out. */
  #lineEnd = 0;
  /** conhost pads a row by erasing cells and moving across them. Those are not the line's spaces. */
  #paddingEnd: number | undefined;

  of(piece: string): string {
    this.#allowance.earn(piece.length);
    this.#parser.add(piece);
    // It may be the space that ends a prompt, after which nothing comes.
    if (this.#column !== this.#paddingEnd) this.#fillGap();
    const plain = this.#plain;
    this.#plain = '';
    return plain;
  }

  #print(text: string): void {
    if (text[0] !== '\r' && text[0] !== '\n') this.#fillGap();
    this.#plain += text;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.#row++;
    const lineStart = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    this.#column = lineStart > 0 ? text.length - lineStart : this.#column + text.length;
    this.#lineEnd = this.#column;
    this.#paddingEnd = undefined;
  }

  #obey(final: string, parameters: string): void {
    const counts = 'BCEGHXf'.includes(final) && countsOf(parameters);
    if (!counts) return;
    const [first = 1, second = 1] = counts.map((count) => Math.min(count, LONGEST_MOVE));
    if (final === 'C') this.#column += first;
    else if (final === 'G') this.#column = first - 1;
    else if (final === 'X') this.#paddingEnd = this.#column + first;
    else if (final === 'B') this.#endLines(first, this.#column);
    else if (final === 'E') this.#endLines(first, 0);
    else this.#moveTo(first, second - 1);
  }

  #moveTo(row: number, column: number): void {
    if (row > this.#row) this.#endLines(row - this.#row, column);
    else if (row < this.#row && column < this.#lineEnd) this.#endLines(1, column);
    this.#row = row;
    this.#column = column;
  }

  #endLines(count: number, column: number): void {
    this.#plain += '\n'.repeat(this.#allowance.take(count));
    this.#row += count;
    this.#column = column;
    this.#lineEnd = 0;
  }

  #fillGap(): void {
    if (this.#column <= this.#lineEnd) return;
    this.#plain += ' '.repeat(this.#allowance.take(this.#column - this.#lineEnd));
    this.#lineEnd = this.#column;
  }
}
