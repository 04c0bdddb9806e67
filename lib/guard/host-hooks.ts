import { addon } from '../binding/index.js';
import { isMainThread, isRealNode } from '../runtime/index.js';
import { signalNumber } from '../signal/index.js';
import { liveGuards } from './registry.js';

export const FATAL_SIGNALS: readonly NodeJS.Signals[] = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'];

const REARMERS = Symbol.for('procguard.rearmers');
const RUNS_LAST = Symbol.for('procguard.runsLast');

let hooked = false;

/**
 * Backs up the native reaper. It is called for trees with a keeper too, since a Worker may make a
 * group at any time, and only the main thread sees signal listeners come and go.
 */
export function hookHost(): void {
  if (hooked) return;
  hooked = true;
  rearmers().add(addon().rearmReaper);
  if (process.platform === 'win32') onExitLast(killUnspared);
  // They exit without running C's exit handlers. A Worker's 'exit' is not the host's.
  if (!isRealNode() && isMainThread()) onExitLast(() => addon().endUnkeptTrees());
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

/** The host's own 'exit' listeners come first, since they may release a tree. */
function onExitLast(listener: () => void): void {
  const moveToEnd = (): void => void process.off('exit', listener).on('exit', listener);
  process.on('exit', Object.assign(listener, { [RUNS_LAST]: true }));
  process.on('newListener', (event: string, added: object) => {
    if (event === 'exit' && !(RUNS_LAST in added)) void Promise.resolve().then(moveToEnd);
  });
}

/** Windows ends a whole job with the host, so whoever is spared must be let go before that. */
function killUnspared(): void {
  for (const guard of liveGuards) guard.kill();
}
