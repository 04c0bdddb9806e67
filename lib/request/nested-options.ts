import type { NativePolicy, TerminalSize } from '../binding/index.js';
import {
  checkBoolean,
  checkInteger,
  checkObject,
  checkString,
  invalidType,
  invalidValue,
  outOfRange,
} from '../errors/index.js';
import { checkNoNul } from './argument-checks.js';
import { ownCopy } from './command.js';

export interface Spare {
  /** Programs of the user's login, such as ssh-agent, a tmux server and a browser. Default true. */
  shared?: boolean | undefined;
  /** Those in another session than the leader's, with no pipe, socket or terminal as 0, 1 or 2. */
  daemons?: boolean | undefined;
  /** Base names of executables, such as `'ssh-agent'`. */
  programs?: readonly string[] | undefined;
}

export interface Resources {
  /** Memory that members share counts once. */
  memoryBytes?: number | undefined;
  /** Alive at one time. */
  processes?: number | undefined;
  /** User and system time, with that of members that have exited. */
  cpuMs?: number | undefined;
}

const CAPS = ['memoryBytes', 'processes', 'cpuMs'] as const;
const MOST_PROGRAMS = 1000;
const LONGEST_FILE_NAME = 255;
// A Windows console counts its cells in signed 16 bits.
const MOST_CELLS = 32767;

export function toSpare(given: Spare = {}): NativePolicy['spare'] {
  const fields = fieldsOf('options.spare', given, ['shared', 'daemons', 'programs']);
  const { shared = true, daemons = false, programs = [] } = fields;
  checkBoolean('options.spare.shared', shared);
  checkBoolean('options.spare.daemons', daemons);
  if (!Array.isArray(programs)) {
    throw invalidType('options.spare.programs', 'an instance of Array', programs);
  }
  if (programs.length > MOST_PROGRAMS) {
    throw outOfRange('options.spare.programs.length', `at most ${MOST_PROGRAMS}`, programs.length);
  }
  const names = Array.from(programs, (name, index) =>
    toBaseName(`options.spare.programs[${index}]`, name),
  );
  return { shared, daemons, programs: names };
}

/** Whether the caller has added to the shared programs. */
export function addsToShared({ daemons, programs }: NativePolicy['spare']): boolean {
  return daemons || programs.length > 0;
}

/** Rounded up to whole numbers, since the addon takes zero for no cap. */
export function toCaps(given: Resources | undefined): NativePolicy['resources'] {
  if (given === undefined) return undefined;
  const fields = fieldsOf('options.resources', given, CAPS);
  const caps = CAPS.flatMap((cap) => {
    const [name, value] = [`options.resources.${cap}`, fields[cap]];
    if (value === undefined) return [];
    if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
    if (!(value > 0)) throw outOfRange(name, 'a positive number', value);
    if (value > Number.MAX_SAFE_INTEGER) return [];
    if (cap === 'processes' && !Number.isInteger(value))
      throw outOfRange(name, 'an integer', value);
    return [[cap, Math.ceil(value)]];
  });
  return caps.length > 0 ? Object.fromEntries(caps) : undefined;
}

export function toTerminalSize(name: string, given: TerminalSize): TerminalSize {
  const { columns, rows } = fieldsOf(name, given, ['columns', 'rows']);
  checkCells(`${name}.columns`, columns);
  checkCells(`${name}.rows`, rows);
  return { columns, rows };
}

/** A terminal's width or height. */
export function checkCells(name: string, value: unknown): asserts value is number {
  checkInteger(name, value, MOST_CELLS);
}

// A misspelt field would leave a tree uncapped, or a daemon killed, with nothing said.
function fieldsOf<T extends object>(name: string, given: T, known: readonly string[]): T {
  checkObject(name, given);
  const unknown = Object.keys(given).find((field) => !known.includes(field));
  if (unknown === undefined) return ownCopy(given);
  throw invalidValue(name, `takes only ${known.join(', ')}`, unknown);
}

function toBaseName(name: string, value: unknown): string {
  checkString(name, value);
  checkNoNul(name, value);
  const separator = process.platform === 'win32' ? /[\\/]/ : /\//;
  if (value === '' || value.length > LONGEST_FILE_NAME || separator.test(value)) {
    throw invalidValue(
      name,
      "must be the name of an executable with no directory, like 'tmux'",
      value,
    );
  }
  return value;
}
