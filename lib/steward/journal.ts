// What a steward has noted of its tree, one JSON object on each line. See docs/formats.md.
import { join, toNamespacedPath } from 'node:path';
import {
  addon,
  isFailure,
  type NativeFailure,
  type NativeProcessRef,
  type NativeTreeEvent,
} from '../binding/index.js';
import { readFileSync, statSync } from '../runtime/index.js';

const LARGEST_JOURNAL = 64 * 1024 * 1024;

export interface Entry
  extends Pick<
    NativeTreeEvent,
    'failed' | 'timedOut' | 'newTimeout' | 'exit' | 'settled' | 'end' | 'usage'
  > {
  /** Milliseconds since the start. */
  at: number;
  /** The end of the output by then. */
  cursor: number;
  started?: NativeProcessRef & { executable: string; fileId: string };
  /** With `started`, on POSIX: the keeper between the steward and the command. */
  keeper?: NativeProcessRef;
  abortedBy?: string;
  logFailed?: NativeFailure;
}

type Check = (value: unknown) => boolean;

const isNumber: Check = Number.isSafeInteger;
const isString: Check = (value) => typeof value === 'string';
const isBoolean: Check = (value) => typeof value === 'boolean';
const maybe =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const shaped =
  (fields: Record<string, Check>): Check =>
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    Object.entries(fields).every(([name, check]) => check(Reflect.get(value, name)));

const PROCESS = { pid: (pid: unknown) => isNumber(pid) && Number(pid) > 0, startMarker: isString };
const isMembers = listOf(shaped({ pid: isNumber, name: isString }));
const isFailureShaped = shaped({ errno: (n) => isNumber(n) && Number(n) < 0, syscall: isString });
const isReport = shaped({
  stopped: isMembers,
  survivors: isMembers,
  spared: maybe(isMembers),
  kept: maybe(isMembers),
  forced: isBoolean,
  unverified: maybe(isString),
  exceeded: maybe(isString),
  cut: maybe(shaped({ members: isMembers })),
});
const isEntry = shaped({
  at: isNumber,
  cursor: isNumber,
  started: maybe(shaped({ ...PROCESS, executable: isString, fileId: isString })),
  keeper: maybe(shaped(PROCESS)),
  failed: maybe(isFailureShaped),
  logFailed: maybe(isFailureShaped),
  timedOut: maybe((value) => value === 'timeout' || value === 'idle-timeout'),
  newTimeout: maybe(isNumber),
  abortedBy: maybe(isString),
  exit: maybe(shaped({ code: maybe(isNumber), signal: maybe(isNumber) })),
  settled: maybe(isReport),
  end: maybe(isReport),
  usage: maybe(shaped({ cpuMs: isNumber, peakMemoryBytes: isNumber })),
});

export interface Journal {
  /** Those before the first line that is unfinished or damaged. */
  entries: Entry[];
  /** Why that may not be all that the steward wrote. */
  fault?: 'missing' | 'damaged';
}

export function parseJournal(text: string): Journal {
  const entries: Entry[] = [];
  for (const line of text.replace(/^\ufeff/, '').split('\n')) {
    if (line.trim() === '') continue;
    const entry = parseEntry(line);
    if (!entry) return { entries, fault: 'damaged' };
    entries.push(entry);
  }
  return { entries };
}

export function parseEntry(line: string): Entry | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isEntry(value) ? (value as Entry) : undefined;
  } catch {
    return undefined;
  }
}

export function readJournal(folder: string): Journal {
  const file = join(folder, 'journal');
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return { entries: [], fault: 'missing' };
  if (!stats.isFile() || stats.size > LARGEST_JOURNAL) return { entries: [], fault: 'damaged' };
  return parseJournal(readFileSync(file, 'utf8'));
}

export function tellsEnd(entries: Entry[]): boolean {
  return entries.some(({ end }) => end);
}

/** Whether the steward lives. Undefined if the journal is missing, or cannot tell. */
export function isHeld(folder: string): boolean | undefined {
  const locked = addon().isFileLocked(toNamespacedPath(join(folder, 'journal')));
  return isFailure(locked) ? undefined : locked;
}
