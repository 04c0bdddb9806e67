// @ts-expect-error An ES module, which the build bundles.
import { eastAsianWidth } from 'get-east-asian-width';
import type { TerminalSize } from '../binding/index.js';
import {
  countsOf,
  type OutputFilter,
  SequenceParser,
  type SequenceState,
} from '../output/index.js';
import { Screen } from './screen.js';

// Latin letters, and what bars and boxes are drawn with. Each takes one cell and one code unit.
const NARROW_RUN = /[ -~\xa0-\u02ff\u2500-\u259f]+/y;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const ALTERNATE_SCREENS = ['47', '1047', '1049'];
const AUTOWRAP = '7';

/** Turns output into plain text: what a person would be left looking at, line by line. */
export class Renderer implements OutputFilter {
  readonly #screen: Screen;
  readonly #parser: SequenceParser;
  #lastPrinted = '';

  /** `midway` is for output that lacks its start, and says where in a sequence it begins. */
  constructor(terminal: TerminalSize | undefined, midway?: SequenceState) {
    this.#screen = new Screen(terminal, midway === undefined);
    this.#parser = new SequenceParser(
      {
        text: (text) => this.#print(text),
        control: (final, parameters) => this.#obeyControl(final, parameters),
        escape: (final) => this.#obeyEscape(final),
      },
      midway,
    );
  }

  get unsettled(): string {
    return this.#screen.unsettled;
  }

  /** `piece` has whole characters. */
  add(piece: string): string {
    this.#screen.allowance.earn(piece.length);
    this.#parser.add(piece);
    return this.#screen.page.takeSettled();
  }

  resize(size: TerminalSize): void {
    this.#screen.resize(size);
  }

  #print(text: string): void {
    for (let at = 0; at < text.length; ) {
      const code = text.codePointAt(at) as number;
      NARROW_RUN.lastIndex = at;
      if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
        this.#obeyCharacter(text.charAt(at++));
      } else if (NARROW_RUN.test(text)) {
        this.#screen.printNarrow(text.slice(at, NARROW_RUN.lastIndex));
        at = NARROW_RUN.lastIndex;
        this.#lastPrinted = text.charAt(at - 1);
      } else {
        const character = String.fromCodePoint(code);
        this.#screen.print(character, ZERO_WIDTH.test(character) ? 0 : eastAsianWidth(code));
        at += character.length;
        this.#lastPrinted = character;
      }
    }
  }

  #obeyCharacter(character: string): void {
    const screen = this.#screen;
    if (character === '\n' || character === '\v' || character === '\f') screen.newline();
    else if (character === '\r') screen.carriageReturn();
    else if (character === '\b') screen.moveRight(-1);
    else if (character === '\t') screen.tab();
  }

  #obeyEscape(final: string): void {
    const screen = this.#screen;
    if (final === '7') screen.save();
    else if (final === '8') screen.restore();
    else if (final === 'M') screen.reverseLineFeed();
    else if (final === 'c') screen.reset();
    else if (final === 'D' || final === 'E') screen.lineFeed();
    if (final === 'E') screen.carriageReturn();
  }

  #obeyControl(final: string, parameters: string): void {
    // Colours are most of all sequences.
    if (final === 'm') return;
    if (parameters.startsWith('?')) this.#setModes(final, parameters.slice(1).split(';'));
    else if (final === 'J' || final === 'K') this.#erase(final, Number(parameters));
    else if (final === 'b') this.#repeat(countsOf(parameters)?.[0] ?? 0);
    else {
      const counts = countsOf(parameters);
      if (counts) COUNTED[final]?.(this.#screen, ...counts);
    }
  }

  #setModes(final: string, modes: string[]): void {
    if (final !== 'h' && final !== 'l') return;
    if (modes.includes(AUTOWRAP)) this.#screen.autowraps = final === 'h';
    // A full-screen program's last picture may hold its only error message.
    if (modes.some((mode) => ALTERNATE_SCREENS.includes(mode))) this.#screen.clear();
  }

  #erase(final: 'J' | 'K', part: number): void {
    const screen = this.#screen;
    if (final === 'J') {
      if (part === 0) screen.eraseDown();
      else if (part <= 2) screen.clear();
    } else if (part === 0) screen.eraseRight();
    else if (part === 1) screen.eraseLeft();
    else if (part === 2) screen.eraseRow();
  }

  #repeat(count: number): void {
    this.#print(this.#lastPrinted.repeat(this.#screen.allowance.take(count)));
  }
}

/** By their final characters, the control sequences that take counts. */
const COUNTED: Record<string, (screen: Screen, first: number, second: number) => void> = {
  A: (screen, rows) => screen.moveDown(-rows),
  B: (screen, rows) => screen.moveDown(rows),
  C: (screen, columns) => screen.moveRight(columns),
  D: (screen, columns) => screen.moveRight(-columns),
  E: (screen, rows) => screen.moveDown(rows, 0),
  F: (screen, rows) => screen.moveDown(-rows, 0),
  G: (screen, column) => screen.moveToColumn(column - 1),
  H: (screen, row, column) => screen.moveTo(row - 1, column - 1),
  f: (screen, row, column) => screen.moveTo(row - 1, column - 1),
  d: (screen, row) => screen.moveTo(row - 1),
  s: (screen) => screen.save(),
  u: (screen) => screen.restore(),
  X: (screen, cells) => screen.eraseRight(cells),
  '@': (screen, cells) => screen.insertCells(cells),
  P: (screen, cells) => screen.deleteCells(cells),
  L: (screen, rows) => screen.insertRows(rows),
  M: (screen, rows) => screen.deleteRows(rows),
  S: (screen, rows) => screen.scrollUp(rows),
  T: (screen, rows) => screen.scrollDown(rows),
  r: (screen, top, bottom) => screen.confine(top - 1, bottom - 1),
};
