import type { TerminalSize } from '../binding/index.js';
import { Allowance } from '../output/index.js';
import { Page } from './page.js';
import type { Row } from './row.js';

/** On pipes, this bounds how far back output can overwrite, and so the cost of each move. */
const PIPE: TerminalSize = { columns: 4096, rows: 256 };
const TAB_STOP = 8;

/**
 * A cursor on a page, which moves as a terminal's does. Rows wrap, since programs count on that when
 * they move, but the page joins them again. What a terminal would clear away is kept.
 */
export class Screen {
  readonly page = new Page();
  readonly allowance = new Allowance();
  /** Off, a terminal cuts a long line. Here it stays whole, in one row. */
  autowraps = true;
  readonly #isTerminal: boolean;
  #size: TerminalSize;
  #row = 0;
  /** After a write to the last column, it is one past that. */
  #column = 0;
  #top = 0;
  #bottom: number;
  #saved: { row: number; column: number } | undefined;
  /** The page begins at the row that the program takes for the first. */
  #isAligned: boolean;
  #wasSentHome = false;

  constructor(terminal: TerminalSize | undefined, isAtStart: boolean) {
    this.#isTerminal = terminal !== undefined;
    this.#size = terminal ?? PIPE;
    this.#bottom = this.#size.rows - 1;
    this.#isAligned = this.#isTerminal && isAtStart;
  }

  get unsettled(): string {
    return this.page.unsettled(this.#row);
  }

  printNarrow(text: string): void {
    for (let at = 0; at < text.length; ) {
      const row = this.#rowWithRoom(1);
      const part = text.slice(at, at + this.#width - this.#column);
      row.writeNarrow(this.#column, part);
      this.#column += part.length;
      at += part.length;
    }
  }

  print(character: string, width: number): void {
    if (width === 0 && this.#current.combine(this.#column, character)) return;
    const cells = width || 1;
    this.#rowWithRoom(cells).writeCharacter(this.#column, character, cells);
    this.#column += cells;
  }

  /** Across text it only moves. */
  tab(): void {
    const room = this.#width - this.#column;
    const toStop = room > 0 ? Math.min(TAB_STOP - (this.#column % TAB_STOP), room) : TAB_STOP;
    if (room > 0 && this.#column < this.#current.width) this.#column += toStop;
    else this.print('\t', toStop);
  }

  carriageReturn(): void {
    this.#column = 0;
  }

  /** A terminal's driver has added a `\r` wherever the program wanted one. */
  newline(): void {
    if (!this.#isTerminal) this.#column = 0;
    this.lineFeed();
  }

  lineFeed(): void {
    this.#current.hasEnded = true;
    if (this.#row === this.#bottom) this.scrollUp(1);
    else this.#goToRow(this.#row + 1);
  }

  reverseLineFeed(): void {
    if (this.#row === this.#top) this.scrollDown(1);
    else this.#goToRow(this.#row - 1);
  }

  moveDown(rows: number, column = this.#cell): void {
    this.#column = column;
    this.#goToRow(this.#row + rows);
  }

  moveRight(columns: number): void {
    this.moveToColumn(this.#cell + columns);
  }

  moveToColumn(column: number): void {
    this.#column = clamp(column, this.#width - 1);
    this.#current.visit(this.#column);
  }

  moveTo(row: number, column = this.#column): void {
    // It could land on any line, and overwrite one that nobody meant.
    if (!this.#isAligned) this.clear();
    this.#goToRow(row);
    this.moveToColumn(column);
    this.#wasSentHome = row === 0 && column === 0;
  }

  save(): void {
    this.#saved = { row: this.#row, column: this.#column };
  }

  restore(): void {
    // Then the save came before the part of the output that is read.
    this.#saved ??= { row: this.#row, column: 0 };
    this.#goToRow(this.#saved.row);
    this.#column = this.#saved.column;
  }

  eraseRight(count = Number.POSITIVE_INFINITY): void {
    this.#current.erase(this.#column, this.#column + count);
  }

  eraseLeft(): void {
    this.#current.erase(0, this.#column + 1);
  }

  eraseRow(): void {
    this.#current.erase(0);
  }

  /** From home, this is how Node clears the screen. A progress display gets there by moving up. */
  eraseDown(): void {
    if (this.#wasSentHome && this.#column === 0) this.clear();
    else {
      this.eraseRight();
      this.page.eraseBelow(this.#row);
    }
  }

  clear(): void {
    this.page.turn();
    this.#row = 0;
    this.#column = 0;
    this.#saved = undefined;
    this.#isAligned = true;
  }

  reset(): void {
    this.clear();
    this.resize(this.#size);
    this.autowraps = true;
  }

  insertCells(count: number): void {
    const room = this.#width - this.#column;
    this.#current.insert(this.#column, this.allowance.take(Math.min(count, room)), this.#width);
  }

  deleteCells(count: number): void {
    this.#current.delete(this.#column, count);
  }

  insertRows(count: number): void {
    this.page.insert(this.#row, this.#affordableRows(count), this.#bottom);
    this.#column = 0;
  }

  deleteRows(count: number): void {
    this.page.delete(this.#row, this.#affordableRows(count), this.#bottom);
    this.#column = 0;
  }

  scrollUp(count: number): void {
    for (let left = this.#affordableRows(count); left > 0; left--) {
      this.page.scroll(this.#top, this.#bottom);
      // A program that writes to a pipe cannot know when this page scrolls.
      if (this.#saved && !this.#isTerminal) this.#saved.row--;
    }
    this.#isAligned = this.#isTerminal;
  }

  scrollDown(count: number): void {
    this.page.insert(this.#top, this.#affordableRows(count), this.#bottom);
  }

  /** Only these rows scroll, as above apt's progress bar. Without a range, all do. */
  confine(top: number, bottom: number): void {
    const last = this.#size.rows - 1;
    this.moveTo(0, 0);
    this.#top = top < Math.min(bottom, last) ? top : 0;
    this.#bottom = top < bottom ? Math.min(bottom, last) : last;
  }

  resize(size: TerminalSize): void {
    const surplus = Math.max(0, this.page.length - size.rows);
    this.page.settle(surplus);
    this.#row = Math.max(0, this.#row - surplus);
    this.#size = size;
    this.#top = 0;
    this.#bottom = size.rows - 1;
  }

  get #current(): Row {
    return this.page.row(this.#row);
  }

  get #width(): number {
    return this.autowraps ? this.#size.columns : Math.max(this.#size.columns, PIPE.columns);
  }

  get #cell(): number {
    return Math.min(this.#column, this.#width - 1);
  }

  #rowWithRoom(cells: number): Row {
    this.#wasSentHome = false;
    const { width } = this.#current;
    if (this.#column > width) this.#column = width + this.allowance.take(this.#column - width);
    if (this.#column > 0 && this.#column + cells > this.#width) {
      this.#current.wraps = true;
      this.#column = 0;
      this.lineFeed();
    }
    return this.#current;
  }

  #goToRow(wanted: number): void {
    const row = clamp(wanted, this.#size.rows - 1);
    const last = this.page.length - 1;
    const reached = row > last ? last + this.allowance.take(row - last) : row;
    for (let passed = this.#row; passed < reached; passed++) this.page.row(passed).hasEnded = true;
    this.#row = reached;
    this.page.row(reached);
    this.#wasSentHome = false;
  }

  #affordableRows(count: number): number {
    return this.allowance.take(Math.min(count, this.#size.rows));
  }
}

function clamp(value: number, most: number): number {
  return Math.max(0, Math.min(value, most));
}
