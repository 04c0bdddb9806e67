import { constants } from 'node:os';
import { inspect } from 'node:util';
import { invalidType, withCode } from '../errors/index.js';

const numbers: Readonly<Record<string, number>> = constants.signals;
const named = new Set(Object.values(numbers));

// As glibc numbers them, and so as `kill -l` names them on most systems.
const FIRST_REAL_TIME = 34;
const LAST_REAL_TIME = 64;
const hasRealTime = process.platform === 'linux';

/** Takes a name in any letter case, a number, or 0, as Node does; and what `signalName` returns. */
export function signalNumber(signal: unknown): number {
  const number = typeof signal === 'string' ? fromName(signal.toUpperCase()) : signal;
  if (typeof number === 'number' && isSignal(number)) return number;
  const shown = typeof signal === 'string' ? signal : inspect(signal);
  throw withCode(new TypeError(`Unknown signal: ${shown}`), 'ERR_UNKNOWN_SIGNAL');
}

export function checkSignalType(name: string, value: unknown): void {
  if (typeof value !== 'string' && typeof value !== 'number') {
    throw invalidType(name, 'one of type string or number', value);
  }
}

export function signalName(number: number): NodeJS.Signals {
  const name = Object.keys(numbers).find((candidate) => numbers[candidate] === number);
  if (name) return name as NodeJS.Signals;
  if (!isRealTime(number)) return `SIG${number}` as NodeJS.Signals;
  const offset = number - FIRST_REAL_TIME;
  return (offset === 0 ? 'SIGRTMIN' : `SIGRTMIN+${offset}`) as NodeJS.Signals;
}

function fromName(name: string): number | undefined {
  if (Object.hasOwn(numbers, name)) return numbers[name];
  const match = /^SIGRTMIN(?:\+(\d+))?$/.exec(name);
  return match ? FIRST_REAL_TIME + Number(match[1] ?? 0) : undefined;
}

function isSignal(number: number): boolean {
  return number === 0 || isRealTime(number) || named.has(number);
}

function isRealTime(number: number): boolean {
  return (
    hasRealTime && Number.isInteger(number) && number >= FIRST_REAL_TIME && number <= LAST_REAL_TIME
  );
}
