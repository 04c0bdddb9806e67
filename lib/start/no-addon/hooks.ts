import { FATAL_SIGNALS } from '../../guard/index.js';
import { setImmediate } from '../../runtime/index.js';
import { type EndingTree, endInOrder } from './last-wait.js';

// With no addon, the reaper is made of listeners. They cannot run while the event loop is blocked.

const trees = new Set<EndingTree>();

export function endWithHost(tree: EndingTree): void {
  if (trees.add(tree).size > 1) return;
  process.on('exit', endTrees);
  for (const signal of FATAL_SIGNALS) listenFor(signal);
}

export function forgetTree(tree: EndingTree): void {
  if (!trees.delete(tree) || trees.size > 0) return;
  process.off('exit', endTrees);
  for (const signal of FATAL_SIGNALS) process.off(signal, onSignal);
}

function endTrees(): void {
  endInOrder([...trees]);
}

function listenFor(signal: NodeJS.Signals): void {
  const wanted = trees.size > 0 && process.platform !== 'win32' && process.pid !== 1;
  if (wanted && !process.listeners(signal).includes(onSignal))
    process.prependListener(signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  process.off(signal, onSignal);
  if (process.listenerCount(signal) === 0) {
    endTrees();
    process.kill(process.pid, signal);
    return;
  }
  // The others must not count us: signal-exit re-raises only if it is alone, and removes its own
  // listeners first. We are back by then.
  const comeBack = (): void => {
    process.off('removeListener', comeBack);
    listenFor(signal);
  };
  process.on('removeListener', comeBack);
  setImmediate(comeBack);
}
