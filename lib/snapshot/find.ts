import { basename, dirname, isAbsolute, join } from 'node:path';
import { types } from 'node:util';
import { Detail, type ProcessRow, readRows, readRowsSync } from '../binding/index.js';
import {
  checkBoolean,
  checkFunction,
  checkObject,
  checkString,
  invalidValue,
  ProcguardError,
} from '../errors/index.js';
import { installedPath, samePath } from '../identity/index.js';
import { type OptionalMethod, realpathSync, statSync } from '../runtime/index.js';
import { checkPort, ownersOf } from './ports.js';
import { type ProcessInfo, toProcessInfo } from './process-info.js';
import { protectedAmong } from './protected.js';

/** Give at least one of `name`, `executable`, `argv` and `port`. All that are given must match. */
export interface ProcessQuery {
  /** The process's name, or the file name of its executable. */
  name?: string | undefined;
  /** An absolute path. Also matches a program that an upgrade has since replaced. */
  executable?: string | undefined;
  /** Not called for a process whose arguments cannot be read. */
  argv?: OptionalMethod<[argv: string[]], boolean>;
  /** A TCP or UDP port that it listens on. */
  port?: number | undefined;
  /** Include other users' processes. */
  allUsers?: boolean | undefined;
  /** Include `protectedPids()`. */
  includeProtected?: boolean | undefined;
}

const LINUX_NAME_BYTES = 15;

/** The live processes that match, with details: by default this user's, and none that is protected. */
export async function findProcesses(query: ProcessQuery): Promise<ProcessInfo[]> {
  checkQuery(query);
  const { name, executable, argv, port, allUsers, includeProtected } = query;
  const table = await (port === undefined ? readRows(Detail.full) : ownersOf(port));
  const self = readRowsSync(Detail.identity, process.pid);
  const user = allUsers ? undefined : ownUser(self);
  const spared = includeProtected ? new Set() : protectedAmong([...self, ...table]);
  const paths = executable === undefined ? undefined : [executable, resolveLinks(executable)];
  return table
    .filter((row) => row.state !== 'zombie' && !spared.has(row.pid))
    .filter((row) => user === undefined || row.user === user)
    .filter((row) => name === undefined || isNamed(row, name))
    .filter((row) => !paths || paths.some((path) => runs(row, path)))
    .filter((row) => !argv || (row.argv !== undefined && askAbout([...row.argv], argv)))
    .map(toProcessInfo);
}

function checkQuery(query: ProcessQuery): void {
  checkObject('query', query);
  const { name, executable, argv, port, allUsers = false, includeProtected = false } = query;
  // A misspelt or undefined criterion must not turn into a sweep of everything.
  if ([name, executable, argv, port].every((criterion) => criterion === undefined)) {
    throw invalidValue(
      'query',
      'must have a name, an executable, a port or an argv predicate',
      query,
    );
  }
  if (name !== undefined) checkString('query.name', name);
  if (name === '') throw invalidValue('query.name', 'cannot be empty', name);
  if (executable !== undefined) {
    checkString('query.executable', executable);
    if (!isAbsolute(executable)) {
      throw invalidValue('query.executable', 'must be an absolute path', executable);
    }
  }
  if (argv !== undefined) checkFunction('query.argv', argv);
  if (port !== undefined) checkPort('query.port', port);
  checkBoolean('query.allUsers', allUsers);
  checkBoolean('query.includeProtected', includeProtected);
}

function askAbout(argv: string[], predicate: (argv: string[]) => unknown): boolean {
  const answer = predicate(argv);
  // A promise is truthy, and so would match every process.
  if (types.isPromise(answer)) throw invalidValue('query.argv', 'cannot be async', predicate);
  return Boolean(answer);
}

function ownUser(table: readonly ProcessRow[]): string {
  const user = table.find((row) => row.pid === process.pid)?.user;
  if (user !== undefined) return user;
  throw new ProcguardError('ERR_PROCGUARD_UNREADABLE', 'Cannot read the user of this process');
}

function isNamed(row: ProcessRow, name: string): boolean {
  const names = [row.name, basename(installedPath(row.executable ?? ''))];
  if (process.platform === 'win32') {
    const wanted = name.toLowerCase();
    return names.some((found) => [wanted, `${wanted}.exe`].includes(found.toLowerCase()));
  }
  if (names.includes(name)) return true;
  // The rest of a script's name that the kernel cut short is in its arguments.
  const cut = Buffer.from(name).toString('utf8', 0, LINUX_NAME_BYTES);
  return row.name === cut && (row.argv ?? []).slice(0, 2).some((word) => basename(word) === name);
}

function runs({ executable, fileId }: ProcessRow, path: string): boolean {
  if (!executable) return false;
  if (samePath(path, executable)) return true;
  if (!samePath(path, installedPath(executable))) return false;
  return !executable.endsWith(' (deleted)') || fileIdOf(executable) !== fileId;
}

function fileIdOf(path: string): string | undefined {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}

/** The OS reports real paths. An upgrade may have removed the file, or its directories too. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = dirname(path);
    return parent === path ? path : join(resolveLinks(parent), basename(path));
  }
}
