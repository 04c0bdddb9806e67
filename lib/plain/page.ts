import { Row } from './row.js';

/** The rows that a cursor can still reach, and the text of those that have left them. */
export class Page {
  #rows = [new Row()];
  #settled: string[] = [];

  /** As far down as the cursor has been. */
  get length(): number {
    return this.#rows.length;
  }

  row(index: number): Row {
    while (this.#rows.length <= index) this.#rows.push(new Row());
    return this.#rows[index] as Row;
  }

  /** The row at `top` settles, and an empty one comes in at `bottom`. */
  scroll(top: number, bottom: number): void {
    this.#settled.push(lineOf(this.row(top)));
    if (top > 0 || bottom < this.length - 1) this.delete(top, 1, bottom);
    else {
      // Nearly every line of output comes this way, and `shift` moves no rows.
      this.#rows.shift();
      this.#rows.push(new Row());
    }
  }

  /** Rows below `bottom` stay in their places. */
  delete(index: number, count: number, bottom: number): void {
    const rows = this.#rows;
    const end = Math.min(bottom + 1, rows.length);
    for (let at = index; at < end; at++) {
      rows[at] = at + count < end ? (rows[at + count] as Row) : new Row();
    }
  }

  /** What is pushed past `bottom` is lost. */
  insert(index: number, count: number, bottom: number): void {
    const rows = this.#rows;
    const last = Math.min(bottom, rows.length - 1 + count);
    this.row(last);
    for (let at = last; at >= index; at--) {
      rows[at] = at - count >= index ? (rows[at - count] as Row) : new Row();
    }
  }

  eraseBelow(index: number): void {
    this.#rows.length = index + 1;
  }

  /** Puts the first rows out of the cursor's reach. */
  settle(count: number): void {
    this.#settled.push(this.#rows.splice(0, count).map(lineOf).join(''));
  }

  /** Settles all that is written, and begins an empty page. */
  turn(): void {
    const last = this.#lastWritten();
    if (last >= 0) this.row(last).wraps = false;
    this.settle(last + 1);
    this.#rows = [new Row()];
  }

  /** What has settled since the last call. */
  takeSettled(): string {
    const text = this.#settled.join('');
    this.#settled = [];
    return text;
  }

  /** Of the empty rows at the end, only those down to the cursor count. */
  unsettled(cursorRow: number): string {
    const rows = this.#rows;
    const written = this.#lastWritten();
    const last = Math.max(cursorRow, rows[written]?.hasEnded ? written + 1 : written);
    return rows.slice(0, last).map(lineOf).join('') + (rows[last]?.unfinishedText ?? '');
  }

  #lastWritten(): number {
    return this.#rows.findLastIndex((row) => row.text !== '');
  }
}

function lineOf(row: Row): string {
  return row.wraps ? row.text : `${row.text}\n`;
}
