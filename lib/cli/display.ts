// A job's output on its way to stdout. It is latin1 text here, so that a character is a byte.
import { makeQueryFilter } from '../terminal/index.js';
import type { Piece } from './kept-output.js';
import { complain, writeBytes } from './output.js';

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are its subject
const MODE_CHANGE = /\x1b\[\?([\d;]+)([hl])|\x1bc/g;
/** The alternate screens and the origin mode. To reset one that is not set would move the cursor. */
const MOVING_MODES = ['1049', '1047', '47', '6'];
const OTHER_MODES = [
  1, 5, 9, 45, 1000, 1002, 1003, 1004, 1005, 1006, 1015, 1016, 2004, 2026, 2031, 2048,
];
const DEFAULTS = {
  scrollingRegion: '\x1b7\x1b[r\x1b8',
  modes: `${OTHER_MODES.map((mode) => `\x1b[?${mode}l`).join('')}\x1b[?7h\x1b[4l\x1b>`,
  cursor: '\x1b[?25h\x1b[0 q',
  characters: '\x1b(B\x0f\x1b[0m',
};
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/** Leaves the user's terminal with its default modes, however this process ends. */
export class Display {
  readonly #movingModes = new Set<string>();
  #isTouched = false;

  constructor() {
    if (!process.stdout.isTTY) return;
    process.on('exit', () => this.restore());
    for (const signal of ENDING_SIGNALS) {
      process.once(signal, () => {
        if (process.listenerCount(signal) > 0) return;
        this.restore();
        if (process.stdin.isRaw) process.stdin.setRawMode(false);
        process.kill(process.pid, signal);
      });
    }
  }

  /** Resolves once it is written, or with false if stdout takes no more. */
  write(text: string): Promise<boolean> {
    if (process.stdout.isTTY) this.#note(text);
    return writeBytes(Buffer.from(text, 'latin1'));
  }

  /** Output that undoes all that was written, but for its text. */
  get undoing(): string {
    if (!this.#isTouched) return '';
    const moving = MOVING_MODES.filter((mode) => this.#movingModes.has(mode));
    return [...moving.map((mode) => `\x1b[?${mode}l`), ...Object.values(DEFAULTS)].join('');
  }

  restore(): void {
    if (this.#isTouched) void this.write(this.undoing);
    this.#isTouched = false;
  }

  #note(text: string): void {
    this.#isTouched ||= text.includes('\x1b') || text.includes('\x0e');
    for (const [, modes, action] of text.matchAll(MODE_CHANGE)) {
      if (modes === undefined) this.#movingModes.clear();
      for (const mode of modes?.split(';') ?? []) {
        if (action === 'l') this.#movingModes.delete(mode);
        else if (MOVING_MODES.includes(mode)) this.#movingModes.add(mode);
      }
    }
  }
}

/** Queries are taken out if the output was meant for a terminal, or goes to one. */
export async function print(
  pieces: Iterable<Piece> | AsyncIterable<Piece>,
  { isOfTerminal }: { isOfTerminal: boolean },
): Promise<boolean> {
  const display = new Display();
  const filter = isOfTerminal || process.stdout.isTTY ? makeQueryFilter() : undefined;
  let isFirst = true;
  for await (const { missed, text } of pieces) {
    if (missed > 0) {
      complain(`${isFirst ? 'The first' : 'The next'} ${missed} bytes are no longer kept`);
    }
    isFirst = false;
    if (!(await display.write(filter?.pass(text) ?? text))) return false;
  }
  display.restore();
  return process.stdout.isTTY || display.write(filter?.held ?? '');
}
