import type { TerminalSize } from '../binding/index.js';
import type { QueryFilter, Terminal } from './terminal.js';

export type * from './screen.js';
export type { Terminal };

export function makeTerminal(size: TerminalSize): Terminal {
  return new (load().Terminal)(size);
}

export function makeQueryFilter(): QueryFilter {
  return new (load().QueryFilter)();
}

/** The rest of this folder is a bundle of its own, which most programs never load. */
function load(): typeof import('./terminal.js') {
  return require('./terminal.js');
}
