/** Follows a character in each further cell that it covers. */
const COVERED = '';
const MOST_IN_A_CELL = 32;

/** One row of a screen. Columns count from 0. */
export class Row {
  /** Its line goes on in the next row. */
  wraps = false;
  /** The cursor has gone below it since it was last written to. */
  hasEnded = false;
  #cells: string[] = [];
  /** Narrow characters after the cells. Most rows are only appended to, and never need cells. */
  #appended = '';
  /** Then its trailing spaces only hide older text. */
  #isRedrawn = false;
  /** How far the cursor came with or since the last write. */
  #reach = 0;

  get width(): number {
    return this.#cells.length + this.#appended.length;
  }

  get text(): string {
    if (!this.#isRedrawn || this.wraps) return this.#cells.join('') + this.#appended;
    return this.#split().slice(0, this.#visibleWidth()).join('');
  }

  /** With the spaces that lead up to the cursor, as at a prompt. */
  get unfinishedText(): string {
    const { text } = this;
    const spaces = this.#reach - (this.#isRedrawn ? this.#visibleWidth() : this.width);
    return text && text + ' '.repeat(Math.max(0, spaces));
  }

  visit(column: number): void {
    this.#reach = Math.max(this.#reach, column);
  }

  /** Each code unit of `text` takes one cell. */
  writeNarrow(column: number, text: string): void {
    const { width } = this;
    this.#reach = column + text.length;
    this.hasEnded = false;
    if (column >= width) {
      this.#appended += column > width ? ' '.repeat(column - width) + text : text;
    } else if (column === 0 && text.length >= width) {
      this.#cells = [];
      this.#appended = text;
      this.#isRedrawn = true;
    } else {
      const cells = this.#overwrite(column, this.#reach);
      for (let at = 0; at < text.length; at++) cells[column + at] = text.charAt(at);
    }
  }

  writeCharacter(column: number, character: string, width: number): void {
    this.#reach = column + width;
    this.hasEnded = false;
    const cells = this.#overwrite(column, this.#reach);
    while (cells.length < column) cells.push(' ');
    cells[column] = character;
    for (let at = column + 1; at < this.#reach; at++) cells[at] = COVERED;
  }

  /** Adds a mark to the character before `column`, if there is one with room. */
  combine(column: number, mark: string): boolean {
    const cells = this.#split();
    const start = this.#startOf(column - 1);
    const base = cells[start];
    if (base === undefined || base.length >= MOST_IN_A_CELL) return false;
    cells[start] = base + mark;
    return true;
  }

  erase(from: number, to = Number.POSITIVE_INFINITY): void {
    if (to < this.width) {
      this.#overwrite(from, to).fill(' ', from, to);
      return;
    }
    this.#reach = Math.min(this.#reach, from);
    if (from >= this.width) return;
    this.wraps = false;
    if (from === 0) this.#appended = '';
    this.#overwrite(from, from).length = from;
    this.#isRedrawn = from > 0;
  }

  /** What is pushed past `limit` is lost. */
  insert(column: number, count: number, limit: number): void {
    if (column >= this.width) return;
    const cells = this.#overwrite(column, column);
    cells.splice(column, 0, ...' '.repeat(count));
    this.#breakAt(limit);
    cells.length = Math.min(cells.length, limit);
  }

  delete(column: number, count: number): void {
    this.#overwrite(column, column + count).splice(column, count);
    this.#reach = Math.min(this.#reach, column);
  }

  #split(): string[] {
    const appended = this.#appended;
    for (let at = 0; at < appended.length; at++) this.#cells.push(appended.charAt(at));
    this.#appended = '';
    return this.#cells;
  }

  /** The cells, with no character that lies partly in the range. */
  #overwrite(from: number, to: number): string[] {
    const cells = this.#split();
    if (from >= cells.length) return cells;
    this.#isRedrawn = true;
    this.#breakAt(from);
    this.#breakAt(to);
    return cells;
  }

  #breakAt(column: number): void {
    const cells = this.#cells;
    if (cells[column] !== COVERED) return;
    let at = this.#startOf(column);
    do cells[at++] = ' ';
    while (cells[at] === COVERED);
  }

  #startOf(column: number): number {
    let start = column;
    while (this.#cells[start] === COVERED) start--;
    return start;
  }

  #visibleWidth(): number {
    return this.#split().findLastIndex((cell) => cell !== ' ') + 1;
  }
}
