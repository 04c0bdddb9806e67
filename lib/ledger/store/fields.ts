import { checkObject, checkString, invalidType, invalidValue } from '../../errors/index.js';
import { checkProcessIdentity, type ProcessIdentity } from '../../identity/index.js';
import type { LedgerRecord, RecordOptions } from '../types.js';

// These checks serve both for what callers pass and for what is read back from the disk.

const MAX_NAME_LENGTH = 32_768;
const MAX_TAGS = 1000;

/** For names and owners, from whose UTF-8 form the file names are derived. */
export function checkName(argument: string, value: unknown): asserts value is string {
  checkText(argument, value);
  if (value === '') throw invalidValue(argument, 'cannot be empty', value);
  if (/\p{Surrogate}/u.test(value)) {
    throw invalidValue(argument, 'cannot contain half of a surrogate pair', value);
  }
}

function checkText(argument: string, value: unknown): asserts value is string {
  checkString(argument, value);
  if (value.length > MAX_NAME_LENGTH) {
    throw invalidValue(argument, `cannot be longer than ${MAX_NAME_LENGTH} characters`, value);
  }
}

export function copyStrings(argument: string, value: unknown): string[] {
  if (!Array.isArray(value)) throw invalidType(argument, 'an array of strings', value);
  return Array.from(value, (item: unknown, index) => {
    checkString(`${argument}[${index}]`, item);
    return item;
  });
}

export function copyTags(argument: string, tags: unknown): Record<string, string> {
  checkObject(argument, tags);
  const entries = Object.entries(tags);
  if (entries.length > MAX_TAGS) {
    throw invalidValue(argument, `cannot have more than ${MAX_TAGS} entries`, entries.length);
  }
  for (const [key, value] of entries) {
    checkText(`${argument} key`, key);
    checkText(`${argument}.${key}`, value);
  }
  return Object.fromEntries(entries);
}

export function copyIdentity(argument: string, value: unknown): ProcessIdentity {
  checkProcessIdentity(argument, value);
  const { pid, startMarker, executable, scope, localScope, image, followExec } = value;
  return {
    pid,
    startMarker,
    executable,
    scope,
    ...(localScope !== undefined && { localScope }),
    ...(image !== undefined && { image }),
    ...(followExec !== undefined && { followExec }),
  };
}

export function copyIdentities(argument: string, value: unknown): ProcessIdentity[] {
  if (!Array.isArray(value)) throw invalidType(argument, 'an array of identities', value);
  return Array.from(value, (item: unknown, index) => copyIdentity(`${argument}[${index}]`, item));
}

export function copyRecordOptions(argument: string, options: RecordOptions) {
  checkObject(argument, options);
  const { tags = {}, holder = [] } = options;
  return {
    tags: copyTags(`${argument}.tags`, tags),
    holders: Array.isArray(holder)
      ? copyIdentities(`${argument}.holder`, holder)
      : [copyIdentity(`${argument}.holder`, holder)],
  };
}

/**
 * Releases up to 0.2.0 read only `holder`, and stop the process when that one has ended. So it is
 * left out where there are several, and those releases then leave the process alone.
 */
export function holderFields(holders: ProcessIdentity[]): Pick<LedgerRecord, 'holder' | 'holders'> {
  const [holder, second] = holders;
  if (!holder) return {};
  return second ? { holders } : { holder, holders };
}
