import type { DirectoryBinding } from './directories.js';
import type { ProcessBinding } from './processes.js';
import type { TreeBinding } from './trees.js';

export interface Addon extends DirectoryBinding, ProcessBinding, TreeBinding {
  /** Whether this thread's event loop stays alive for the addon's events. */
  holdLoop(hold: boolean): void;
}
