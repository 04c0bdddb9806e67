import type { TerminalModes } from '../../binding/index.js';
import { EditorEcho } from './editor-echo.js';
import { KernelEcho } from './kernel-echo.js';
import type { SortedOutput } from './types.js';

/** Sorts a terminal's output into the echo of what was typed and the rest. It does no I/O. */
export class EchoSorter {
  readonly #editor: EditorEcho;
  readonly #kernel: KernelEcho;

  /** `before` is the end of the output so far. */
  constructor(before: string, pass: SortedOutput) {
    this.#editor = new EditorEcho(before, pass);
    this.#kernel = new KernelEcho((text, isEcho) => this.#editor.add(text, isEcho));
  }

  /** Windows does not tell the modes. Its console draws a typed line as an editor does. */
  expect(keys: string, modes: TerminalModes | undefined): void {
    if (modes?.echoes) {
      this.#kernel.expect(keys);
      this.#editor.expectAgain(keys);
    } else if (!modes?.readsByLines) this.#editor.expect(keys, modes !== undefined);
  }

  /** An end that may be the start of an echo is held back. */
  add(piece: string): void {
    this.#kernel.add(piece);
  }

  /** The rest of that echo is not coming. */
  giveUp(): void {
    this.#kernel.giveUp();
    this.#editor.giveUp();
  }
}
