import { checkObject, invalidValue } from '../errors/index.js';

/** A misspelt condition would be a wait without end, and a misspelt bound would be no bound. */
export function checkFields(name: string, value: unknown, known: readonly string[]): void {
  checkObject(name, value);
  const unknown = Object.keys(value).find((field) => !known.includes(field));
  if (unknown) throw invalidValue(name, `takes only ${known.join(', ')}`, unknown);
}
