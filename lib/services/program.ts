import { existsSync, readlinkSync } from 'node:fs';
import { basename, isAbsolute, resolve } from 'node:path';
import { installedPath, type ProcessIdentity, samePath, sameProcess } from '../identity/index.js';
import type { LedgerRecord } from '../ledger/index.js';
import { resolveLinks } from '../snapshot/index.js';
import type { Application } from './application.js';
import { scriptIndex } from './node-arguments.js';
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

/** How the process invokes the application, or why it is not known to. */
export function invocationOf(
  app: Application,
  live: Running,
  recorded: Recorded,
): Invocation | 'other-program' | 'unreadable' {
  const { argv, identity } = live;
  const cwd = recorded.record?.cwd ?? workingDirectory(identity.pid);
  if (!app.isScript) {
    if (!runsExecutable(app.path, identity, recorded)) return 'other-program';
    return { args: argv.slice(1), command: [app.path, ...argv.slice(1)], cwd };
  }
  const runtime = installedPath(identity.executable);
  const isRuntime = RUNTIME.test(basename(runtime)) || sameFile(runtime, process.execPath);
  const index = isRuntime ? scriptIndex(argv) : undefined;
  if (index === undefined) return 'other-program';
  const script = argv[index] as string;
  if (!isAbsolute(script) && cwd === undefined) return 'unreadable';
  if (!sameFile(resolve(cwd ?? '', script), app.path)) return 'other-program';
  const args = argv.slice(index + 1);
  const file = existsSync(runtime) ? runtime : process.execPath;
  return { args, command: [file, ...argv.slice(1, index), app.path, ...args], cwd };
}

function runsExecutable(path: string, live: ProcessIdentity, { identity, record }: Recorded) {
  if (sameFile(installedPath(live.executable), path)) return true;
  // An upgrade may move the running file anywhere, or point a link at a new one. It is still the
  // application if it is the very file that was recorded as the application.
  if (!identity || !sameProcess({ ...identity, followExec: false }, live)) return false;
  const launchedAs = record?.cwd === undefined ? undefined : record.command[0];
  return launchedAs === path || sameFile(installedPath(identity.executable), path);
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
