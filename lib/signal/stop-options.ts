import type { NativeStop } from '../binding/index.js';
import { checkMilliseconds, checkObject, checkOneOf } from '../errors/index.js';
import { checkSignalType, signalNumber } from './signal-names.js';

/** `kDefaultGrace` of native/policy/constants.h, for what has to wait without the addon's help. */
export const DEFAULT_GRACE_PERIOD = 2000;

export const STOP_ORDERS = ['parents-first', 'together'] as const;
export type StopOrder = (typeof STOP_ORDERS)[number];

export interface StopOptions {
  /**
   * Milliseconds between `killSignal` and SIGKILL, exactly. With 0, SIGKILL comes at once. The default
   * is 2000, not counting the time in which a process is saving.
   */
  gracePeriod?: number | undefined;
  /** The polite signal. By default the guard's own, or SIGTERM. */
  killSignal?: NodeJS.Signals | number | undefined;
  /**
   * With `'parents-first'`, the default, a process that survives SIGTERM gets the chance to stop its
   * own children before they are signalled. `'together'` signals everybody at once.
   */
  stopOrder?: StopOrder | undefined;
}

/** What the caller left open stays undefined, since a guard has defaults of its own. */
export function checkStopOptions(options: unknown = {}): NativeStop {
  checkObject('options', options);
  const { gracePeriod, killSignal, stopOrder } = options as StopOptions;
  if (gracePeriod !== undefined) checkMilliseconds('options.gracePeriod', gracePeriod);
  if (stopOrder !== undefined) checkOneOf('options.stopOrder', stopOrder, STOP_ORDERS);
  if (killSignal !== undefined) checkSignalType('options.killSignal', killSignal);
  const signal = killSignal === undefined ? undefined : signalNumber(killSignal);
  return { signal, gracePeriod, order: stopOrder };
}
