// Installers drop run bits, and packages end up on read-only and noexec mounts.

import { dirname, isAbsolute, join } from 'node:path';
import {
  accessSync,
  chmodSync,
  existsSync,
  fileConstants,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from '../runtime/index.js';
import { isInArchive } from './locations.js';

/** False on a noexec mount too. */
export function isRunnable(file: string): boolean {
  try {
    accessSync(file, fileConstants.X_OK);
    return !isInArchive(file);
  } catch {
    return false;
  }
}

/** Whether the file can run afterwards. */
export function restoreRunBit(file: string): boolean {
  try {
    const { mode } = statSync(file);
    // Whoever may read it may run it.
    chmodSync(file, mode | ((mode & 0o444) >> 2));
    return isRunnable(file);
  } catch {
    return false;
  }
}

/** A copy that can run, named after its content so that every process shares it. */
export function privateCopy(fileName: string, bytes: Buffer): string {
  const { createHash } = require('node:crypto') as typeof import('node:crypto');
  const name = `${createHash('sha256').update(bytes).digest('hex').slice(0, 16)}-${fileName}`;
  const refusals = [];
  for (const base of copyBases()) {
    try {
      return writeRunnable(join(privateDirectory(base), name), bytes);
    } catch (error) {
      refusals.push((error as Error).message);
    }
  }
  throw new Error(`no copy of it can run either (${refusals.join('; ')})`);
}

/** The cache comes first, because temporary files are swept from under long-running hosts. */
function copyBases(): string[] {
  const { tmpdir } = require('node:os') as typeof import('node:os');
  const { XDG_CACHE_HOME, HOME } = process.env;
  const cache = XDG_CACHE_HOME || (HOME ? join(HOME, '.cache') : '');
  return [cache, tmpdir()].filter((base) => isAbsolute(base));
}

function privateDirectory(base: string): string {
  const uid = process.geteuid?.();
  const directory = join(base, `procguard-${uid ?? 'binaries'}`);
  // Under sudo, HOME can still be the caller's, who could swap what root is about to run.
  requireTrusted(existsSync(base) ? base : dirname(base), uid);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const stats = lstatSync(directory);
  if (uid === undefined || (stats.isDirectory() && stats.uid === uid && !(stats.mode & 0o077))) {
    return directory;
  }
  throw new Error(`${directory} is not private to this user`);
}

function requireTrusted(directory: string, uid: number | undefined): void {
  if (uid === undefined) return;
  const { uid: owner, mode } = statSync(directory);
  const othersCanReplace = (mode & 0o002) !== 0 && (mode & 0o1000) === 0;
  if ((owner !== uid && owner !== 0) || othersCanReplace) {
    throw new Error(`another user controls ${directory}`);
  }
}

function writeRunnable(copy: string, bytes: Buffer): string {
  if (isRunnable(copy) && readFileSync(copy).equals(bytes)) return copy;
  const draft = `${copy}.${Math.random().toString(36).slice(2)}`;
  try {
    writeFileSync(draft, bytes, { flag: 'wx' });
    chmodSync(draft, 0o700);
    if (!isRunnable(draft)) throw new Error(`${dirname(copy)} is on a noexec mount`);
    renameSync(draft, copy);
    return copy;
  } finally {
    rmSync(draft, { force: true });
  }
}
