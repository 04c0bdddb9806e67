import { checkMilliseconds, checkObject } from '../errors/index.js';
import { signalNumber } from './signal-names.js';

export const DEFAULT_GRACE_PERIOD = 2000;

export interface StopOptions {
  /** Milliseconds between `killSignal` and SIGKILL. With 0, SIGKILL comes at once. Default 2000. */
  gracePeriod?: number;
  /** Default SIGTERM. */
  killSignal?: NodeJS.Signals | number;
}

export interface ProcessSummary {
  pid: number;
  name: string;
}

export interface StopReport {
  /** Seen gone. */
  stopped: ProcessSummary[];
  /** Not seen gone: they may not be signalled, cannot be read, or have outlasted SIGKILL. */
  survivors: ProcessSummary[];
  /** SIGKILL was sent. */
  forced: boolean;
  /** Why the lists may be incomplete, if they may. */
  unverified?: string;
}

export function checkStopOptions(options: unknown = {}): { gracePeriod?: number; signal: number } {
  checkObject('options', options);
  const { gracePeriod, killSignal = 'SIGTERM' } = options as StopOptions;
  if (gracePeriod !== undefined) checkMilliseconds('options.gracePeriod', gracePeriod);
  return { gracePeriod, signal: signalNumber(killSignal) };
}
