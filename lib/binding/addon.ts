import type { DirectoryBinding } from './directories.js';
import type { PortBinding } from './ports.js';
import type { ProcessBinding } from './processes.js';
import type { ReplaceProcessBinding } from './replace-process.js';
import type { StewardBinding } from './stewards.js';
import type { StopBinding } from './stops.js';
import type { TreeBinding } from './trees.js';

export interface Addon
  extends DirectoryBinding,
    PortBinding,
    ProcessBinding,
    ReplaceProcessBinding,
    StewardBinding,
    StopBinding,
    TreeBinding {
  /** Whether this thread's event loop stays alive for the addon's events. */
  holdLoop(hold: boolean): void;
  /** How the addon lets the event loop turn between events: `defer` calls back in a later turn. */
  yieldThrough(defer: (resume: () => void) => void): void;
}
