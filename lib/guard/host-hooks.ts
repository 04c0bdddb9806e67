import { addon } from '../binding/index.js';
import { isMainThread, isRealNode } from '../runtime/index.js';
import { signalNumber } from '../signal/index.js';
import type { Guard } from './guard.js';
import { liveGuards } from './registry.js';

export const FATAL_SIGNALS: readonly NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];

const REARMERS = Symbol.for('procguard.rearmers');

const sparing = new WeakSet<Guard>();
let hooked = false;

/**
 * Backs up the native reaper. It is called for trees with a keeper too, since a Worker may make a
 * group at any time, and only the main thread sees signal listeners come and go.
 */
export function hookHost(): void {
  if (hooked) return;
  hooked = true;
  rearmers().add(addon().rearmReaper);
  // They exit without running C's exit handlers. A Worker's 'exit' is not the host's.
  if (!isRealNode() && isMainThread()) process.on('exit', () => addon().endUnkeptTrees());
}

/**
 * Removing a signal's last listener sets the default action, whatever handler was there before it.
 * All copies of this module share one listener for that, so that reloading it adds none.
 */
function rearmers(): Set<(signal: number) => void> {
  for (const listener of (process as NodeJS.EventEmitter).listeners('removeListener')) {
    if (REARMERS in listener) return listener[REARMERS] as Set<(signal: number) => void>;
  }
  const all = new Set<(signal: number) => void>();
  const onRemoval = (event: NodeJS.Signals): void => {
    if (FATAL_SIGNALS.includes(event)) for (const rearm of all) rearm(signalNumber(event));
  };
  process.on('removeListener', Object.assign(onRemoval, { [REARMERS]: all }));
  return all;
}

/** Windows ends a whole job with the host, so whoever is spared must be let go before that. */
export function spareAtExit(guard: Guard): void {
  if (process.platform !== 'win32') return;
  if (!process.listeners('exit').includes(killSparing)) process.on('exit', killSparing);
  sparing.add(guard);
}

function killSparing(): void {
  for (const guard of liveGuards) if (sparing.has(guard)) guard.kill();
}
