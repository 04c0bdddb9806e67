import { invalidType, invalidValue, outOfRange } from './misuse.js';

/** The largest pid, and the longest delay that Node's timers take. */
export const MAX_INT32 = 2 ** 31 - 1;

export function checkString(name: string, value: unknown): asserts value is string {
  if (typeof value !== 'string') throw invalidType(name, 'of type string', value);
}

export function checkBoolean(name: string, value: unknown): asserts value is boolean {
  if (typeof value !== 'boolean') throw invalidType(name, 'of type boolean', value);
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw invalidType(name, 'of type function', value);
}

/** Named fields, as options are. In an array, a Map, a RegExp or a promise none would be found. */
export function checkObject(name: string, value: unknown): asserts value is object {
  if (typeof value !== 'object' || value === null) throw invalidType(name, 'of type object', value);
  if (!/^\[object (Object|Module)]$/.test(Object.prototype.toString.call(value))) {
    throw invalidType(name, 'an object with named fields', value);
  }
}

export function checkOneOf(name: string, value: unknown, allowed: readonly unknown[]): void {
  if (allowed.includes(value)) return;
  const choices = allowed.map((choice) =>
    typeof choice === 'string' ? `'${choice}'` : String(choice),
  );
  throw invalidValue(name, `must be one of: ${choices.join(', ')}`, value);
}

export function checkInteger(name: string, value: unknown, most: number): asserts value is number {
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (!Number.isInteger(value) || value < 1 || value > most) {
    throw outOfRange(name, `an integer from 1 to ${most}`, value);
  }
}

export function checkPid(name: string, value: unknown): asserts value is number {
  checkInteger(name, value, MAX_INT32);
}

export function checkMilliseconds(name: string, value: unknown): asserts value is number {
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (!(value >= 0 && value <= MAX_INT32)) {
    throw outOfRange(name, `from 0 to ${MAX_INT32} milliseconds`, value);
  }
}

export function checkAbortSignal(
  name: string,
  value: unknown,
): asserts value is AbortSignal | undefined {
  if (value === undefined) return;
  if (typeof value !== 'object' || value === null || !('aborted' in value)) {
    throw invalidType(name, 'an instance of AbortSignal', value);
  }
}
