import type { TerminalSize } from '../binding/index.js';
import { replay } from '../steward/index.js';
import { makeQueryFilter, makeTerminal, type Terminal } from '../terminal/index.js';
import { Display } from './display.js';
import type { KeptOutput, Piece } from './kept-output.js';

/** Keeps the user's terminal a copy of a job's: it is drawn once, and then gets the job's output. */
export class Mirror {
  readonly #display = new Display();
  readonly #filter = makeQueryFilter();
  readonly #terminal: Terminal;
  #size: TerminalSize;
  #hint: string | undefined;

  /** Takes in what `output` holds so far. `size` is the one with which the job began. */
  constructor(output: KeptOutput, size: TerminalSize) {
    this.#terminal = makeTerminal(size);
    this.#size = size;
    output.cursor = replay({ folder: output.folder, name: 'output' }, 0, undefined, (event) => {
      if (event.resized) this.resize(event.resized);
      if (event.output) this.#take((event.output as Buffer).toString('latin1'));
    });
  }

  /** The `hint` covers a row until the user types, or output might scroll it. */
  open(hint: string): void {
    this.#hint = hint;
    // What the user had on the screen goes into the scrollback.
    void this.#display.write('\n'.repeat(this.#size.rows));
    void this.#draw();
  }

  resize(size: TerminalSize): void {
    this.#size = size;
    this.#terminal.resize(size);
  }

  show({ missed, text }: Piece): Promise<boolean> {
    if (this.#hint && !this.#terminal.screen().alternate) this.dropHint();
    const shown = this.#take(text);
    if (missed > 0 || this.#hint) return this.#draw();
    // Even Node's raw mode adds a carriage return to each line feed. An index only moves down.
    return this.#display.write(shown.replace(/(?<!\r)\n/g, '\x1bD'));
  }

  dropHint(): void {
    if (!this.#hint) return;
    this.#hint = undefined;
    void this.#draw();
  }

  /** Leaves the cursor at the start of a free line. */
  close(): void {
    this.dropHint();
    this.#display.restore();
    const { lines, cursor, alternate } = this.#terminal.screen();
    const used = lines.reduce((count, line, row) => (line === '' ? count : row + 1), 0);
    const below = alternate ? 1 : Math.max(0, used - cursor.row);
    void this.#display.write(`\r${'\n'.repeat(below)}`);
  }

  #take(text: string): string {
    const shown = this.#filter.pass(text);
    this.#terminal.recall(Buffer.from(shown, 'latin1'));
    return shown;
  }

  #draw(): Promise<boolean> {
    const drawing = Buffer.from(this.#terminal.draw(this.#hint)).toString('latin1');
    return this.#display.write(this.#display.undoing + drawing);
  }
}
