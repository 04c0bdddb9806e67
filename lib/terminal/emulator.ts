// @xterm/headless, which takes 18 ms to load, and takes output at some 25 MB a second.
import type { Terminal } from '@xterm/headless';
import type { TerminalSize } from '../binding/index.js';
import { draw } from './drawing.js';
import type { Screen } from './screen.js';

// A cell takes 12 bytes on each of two screens.
const MOST_CELLS = 2 ** 21;
const CELL = { width: 8, height: 16 };
const REPORT_CURSOR = 6;

export class Emulator {
  readonly #terminal: Terminal;
  #replies: string[] = [];

  constructor(size: TerminalSize) {
    const { Terminal } = require('@xterm/headless') as typeof import('@xterm/headless');
    const { Unicode11Addon } =
      require('@xterm/addon-unicode11') as typeof import('@xterm/addon-unicode11');
    const terminal = new Terminal({
      ...toCells(size),
      scrollback: 0,
      allowProposedApi: true,
      logLevel: 'off',
      windowOptions: {
        getWinSizeChars: true,
        getWinSizePixels: true,
        getCellSizePixels: true,
        getScreenSizeChars: true,
      },
    });
    // Its own table of widths is older than emoji.
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = '11';
    terminal.onData((reply) => this.#reply(reply));
    for (const prefix of ['', '?']) {
      terminal.parser.registerCsiHandler({ prefix, final: 'n' }, ([request]) => {
        const { row, column } = this.#cursor;
        return request === REPORT_CURSOR && this.#reply(`\x1b[${prefix}${row + 1};${column + 1}R`);
      });
    }
    terminal.parser.registerCsiHandler({ final: 't' }, ([request]) => this.#reportSize(request));
    this.#terminal = terminal;
  }

  /** Takes latin1 text, and returns its replies. */
  write(output: string): string[] {
    this.#replies = [];
    // The public `write` waits for a timer, which `runSync` would never let run.
    const core = Reflect.get(this.#terminal, '_core') as { writeSync(bytes: Uint8Array): void };
    core.writeSync(Buffer.from(output, 'latin1'));
    return this.#replies;
  }

  resize(size: TerminalSize): void {
    const { cols, rows } = toCells(size);
    this.#terminal.resize(cols, rows);
  }

  screen(): Screen {
    const { active } = this.#terminal.buffer;
    const lineAt = (row: number): string =>
      active.getLine(active.baseY + row)?.translateToString(true, 0, this.#terminal.cols) ?? '';
    return {
      lines: Array.from({ length: this.#terminal.rows }, (_, row) => lineAt(row).trimEnd()),
      cursor: this.#cursor,
      alternate: active.type === 'alternate',
    };
  }

  draw(notice?: string): string {
    return draw(this.#terminal, notice);
  }

  // After a line's last cell xterm.js counts one column further, where a terminal does not.
  get #cursor(): Screen['cursor'] {
    const { cursorX, cursorY } = this.#terminal.buffer.active;
    return { row: cursorY, column: Math.min(cursorX, this.#terminal.cols - 1) };
  }

  // These it leaves to whoever draws it.
  #reportSize(request: unknown): boolean {
    const { cols, rows } = this.#terminal;
    if (request === 14) return this.#reply(`\x1b[4;${rows * CELL.height};${cols * CELL.width}t`);
    if (request === 16) return this.#reply(`\x1b[6;${CELL.height};${CELL.width}t`);
    return request === 19 && this.#reply(`\x1b[9;${rows};${cols}t`);
  }

  #reply(reply: string): true {
    this.#replies.push(reply);
    return true;
  }
}

function toCells({ columns, rows }: TerminalSize): { cols: number; rows: number } {
  return { cols: columns, rows: Math.min(rows, Math.floor(MOST_CELLS / columns)) };
}
