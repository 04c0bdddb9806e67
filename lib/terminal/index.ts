import type { TerminalSize } from '../binding/index.js';
import type { Terminal } from './terminal.js';

export type * from './screen.js';
export type { Terminal };

export function makeTerminal(size: TerminalSize): Terminal {
  // The rest of this folder is a bundle of its own, which most programs never load.
  const { Terminal } = require('./terminal.js') as typeof import('./terminal.js');
  return new Terminal(size);
}
