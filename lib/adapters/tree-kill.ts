import { checkFunction, checkPid } from '../errors/index.js';
import { nextTick } from '../runtime/index.js';
import { signalNumber, signalTreeOf } from '../signal/index.js';

type Pid = number | string;
type Signal = string | number;
type Callback = (error?: Error) => void;

/**
 * Signals a process and its descendants, as the tree-kill package does. A missing process is no
 * error. Refuses pids below 2, the caller and its ancestors. With no callback, errors are thrown.
 */
function treeKill(pid: Pid, callback?: Callback): void;
function treeKill(pid: Pid, signal?: Signal, callback?: Callback): void;
function treeKill(pid: Pid, second?: Signal | Callback, third?: Callback): void {
  const [signal, callback] = typeof second === 'function' ? [undefined, second] : [second, third];
  if (callback) checkFunction('callback', callback);
  try {
    sync(pid, signal);
    if (callback) nextTick(callback);
  } catch (error) {
    if (!callback) throw error;
    nextTick(callback, error);
  }
}

/** As `treeKill`, throwing any error. `signal` is SIGTERM by default. */
function sync(pid: Pid, signal?: Signal): void {
  const root = typeof pid === 'string' && /^\s*[+-]?\d+\s*$/.test(pid) ? Number(pid) : pid;
  checkPid('pid', root);
  const number = signalNumber(signal ?? 'SIGTERM');
  // Programs written for tree-kill count on its `taskkill /F`, whatever the signal.
  const force = process.platform === 'win32' && number !== 0;
  signalTreeOf(root, force ? signalNumber('SIGKILL') : number);
}

treeKill.sync = sync;

export = treeKill;
