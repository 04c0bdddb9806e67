import { basename, isAbsolute, resolve } from 'node:path';
import { installedPath, type ProcessIdentity, samePath, sameProcess } from '../identity/index.js';
import type { LedgerRecord } from '../ledger/index.js';
import { existsSync, readlinkSync } from '../runtime/index.js';
import { resolveLinks } from '../snapshot/index.js';
import type { Application } from './application.js';
import { scriptIndex } from './node-arguments.js';
import { isTitle } from './title.js';
import type { Service } from './types.js';

const RUNTIME = /^(node|nodejs|node-?\d+|bun)(\.exe)?$/i;

export interface Running {
  identity: ProcessIdentity;
  argv: string[];
}

/** What was written down about a process, where anything was. */
export interface Recorded {
  identity?: ProcessIdentity;
  record?: LedgerRecord;
}

type Invocation = Pick<Service, 'args' | 'command' | 'cwd'>;
type Doubt = 'other-program' | 'unreadable';

/**
 * How the process may invoke the application, or why it is not known to. The recorded command comes
 * first. The live arguments follow, since the recorded one may have been a launcher that has since
 * executed the service.
 */
export function invocationsOf(
  app: Application,
  { argv, identity }: Running,
  recorded: Recorded,
): Invocation[] | Doubt {
  const runtime = installedPath(identity.executable);
  if (app.isScript ? !isRuntime(runtime) : !runsExecutable(app.path, identity, recorded)) {
    return 'other-program';
  }
  const { record } = recorded;
  const cwd = record?.cwd ?? workingDirectory(identity.pid);
  const read = (words: string[]): Invocation | Doubt =>
    app.isScript ? readScriptCall(app, words, runtime, cwd) : direct(app, words, cwd);
  const isIntact = (words: string[]) =>
    words.length > 0 && !isTitle(identity.pid, words, [app.path, runtime]);

  const launched = launchedBy(record);
  const command = launched ?? (record && isIntact(record.command) ? record.command : []);
  const [file = ''] = command;
  const readings: (Invocation | Doubt)[] = [];
  if (namesFile(file, app.path, cwd)) readings.push(direct(app, command, cwd));
  else if (app.isScript ? isRuntime(file) : namesFile(file, runtime, cwd)) {
    readings.push(read(command));
  }
  if (isIntact(argv)) readings.push(read(argv));
  else if (readings.length === 0 && argv.length > 0) {
    if (app.isScript) return 'other-program';
    // A kind may accept what is left of the arguments, but nothing is started with them.
    return [{ args: argv.slice(1), command: launched ?? [], cwd }];
  }
  const invocations = readings.filter((reading) => typeof reading !== 'string');
  if (invocations.length > 0) return invocations;
  return readings.at(-1) === 'other-program' ? 'other-program' : 'unreadable';
}

/** Only `ensure` records a directory, and its command was given, not read from the process. */
function launchedBy(record: LedgerRecord | undefined): string[] | undefined {
  return record?.cwd === undefined ? undefined : record.command;
}

function direct({ path }: Application, [, ...args]: string[], cwd: string | undefined): Invocation {
  return { args, command: [path, ...args], cwd };
}

function readScriptCall(
  { path }: Application,
  argv: string[],
  runtime: string,
  cwd: string | undefined,
): Invocation | Doubt {
  const index = scriptIndex(argv);
  if (index === undefined) return 'other-program';
  const script = argv[index] as string;
  if (!isAbsolute(script) && cwd === undefined) return 'unreadable';
  if (!sameFile(resolve(cwd ?? '', script), path)) return 'other-program';
  const args = argv.slice(index + 1);
  const file = existsSync(runtime) ? runtime : process.execPath;
  return { args, command: [file, ...argv.slice(1, index), path, ...args], cwd };
}

function isRuntime(file: string): boolean {
  return RUNTIME.test(basename(file)) || (isAbsolute(file) && sameFile(file, process.execPath));
}

function runsExecutable(path: string, live: ProcessIdentity, { identity, record }: Recorded) {
  if (sameFile(installedPath(live.executable), path)) return true;
  // An upgrade may move the running file anywhere, or point a link at a new one. It is still the
  // application if it is the very file that was recorded as the application.
  if (!identity || !sameProcess({ ...identity, followExec: false }, live)) return false;
  return launchedBy(record)?.[0] === path || sameFile(installedPath(identity.executable), path);
}

/** Whether the first word of a command stands for the file at `path`. */
function namesFile(word: string, path: string, cwd: string | undefined): boolean {
  if (word === basename(word)) return word === basename(path);
  return (isAbsolute(word) || cwd !== undefined) && sameFile(resolve(cwd ?? '', word), path);
}

function sameFile(a: string, b: string): boolean {
  return samePath(resolveLinks(a), resolveLinks(b));
}

function workingDirectory(pid: number): string | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    return installedPath(readlinkSync(`/proc/${pid}/cwd`));
  } catch {
    return undefined;
  }
}
