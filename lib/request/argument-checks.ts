import { invalidType, invalidValue, outOfRange } from '../errors/index.js';
import { checkSignalType, signalNumber } from '../signal/index.js';

/** The OS would read only up to the NUL, and run something other than what was asked. */
export function checkNoNul(name: string, value: unknown): void {
  if (typeof value === 'string' && value.includes('\0')) {
    throw invalidValue(name, 'must be a string without null bytes', value);
  }
}

/** Each is checked as the text that it becomes: a NUL in a nested array would start a new argument. */
export function checkArguments(name: string, values: readonly unknown[]): void {
  for (let index = 0; index < values.length; index++)
    checkNoNul(`${name}[${index}]`, String(values[index]));
}

export function toPath(name: string, value: unknown): string {
  let path = value;
  if (value instanceof Uint8Array) path = Buffer.from(value).toString();
  else if (isUrl(value))
    path = (require('node:url') as typeof import('node:url')).fileURLToPath(value);
  if (typeof path !== 'string') {
    throw invalidType(name, 'of type string or an instance of Buffer or URL', value);
  }
  if (path.includes('\0')) {
    throw invalidValue(name, 'must be a string, Uint8Array, or URL without null bytes', value);
  }
  return path;
}

export function checkTimeout(timeout: unknown): void {
  if (timeout === undefined || timeout === null) return;
  if (!Number.isInteger(timeout) || (timeout as number) < 0) {
    throw outOfRange('timeout', 'an unsigned integer', timeout);
  }
}

export function toKillSignal(killSignal: unknown): number {
  const signal = killSignal ?? 'SIGTERM';
  checkSignalType('options.killSignal', signal);
  // Signal 0 ends nothing, and Node calls it unknown here.
  return signalNumber(signal === 0 ? '0' : signal);
}

function isUrl(value: unknown): value is URL {
  return typeof value === 'object' && value !== null && 'href' in value && 'protocol' in value;
}
