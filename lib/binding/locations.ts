// Where the addon and the keeper may be. They are always in one directory.

import { dirname, join, resolve } from 'node:path';
import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from '../runtime/index.js';

export const addonName = 'procguard.node';
export const keeperName = `procguard-keeper${process.platform === 'win32' ? '.exe' : ''}`;

/** The folder of prebuilds/ that suits this process. */
export function hostTarget(): string {
  return `${process.platform}${usesMusl() ? 'musl' : ''}-${process.arch}`;
}

export function usesMusl(): boolean {
  if (process.platform !== 'linux') return false;
  const machine = { x64: 'x86_64', arm64: 'aarch64' }[process.arch as string] ?? process.arch;
  try {
    // A glibc system can have musl installed too, so the loader's presence is not enough.
    if (!existsSync(`/lib/ld-musl-${machine}.so.1`)) return false;
    if (existsSync('/proc/self/maps')) return readFileSync('/proc/self/maps').includes('ld-musl');
    return !JSON.stringify(process.report?.getReport()).includes('"glibcVersionRuntime"');
  } catch {
    return false;
  }
}

/** Most likely first, and lazily: an ordinary install ends the search at the first. */
export function* candidateDirectories(target: string): Generator<string> {
  const setting = process.env.PROCGUARD_BINARIES;
  if (setting) {
    yield resolve(setting);
    yield resolve(setting, target);
    return;
  }
  const main = (globalThis as { Bun?: { main: string } }).Bun?.main;
  if (main && bunExecutable.test(main)) {
    // What `--asset` embedded. Our __dirname was compiled in, and exists only on the build machine.
    yield join(dirname(main), target);
    return;
  }
  // An ES module bundle has no __dirname.
  const root = typeof __dirname === 'string' ? dirname(__dirname) : undefined;
  if (root) yield* directoriesOfPackage(root, target);
  const installed = installedPackage();
  if (installed && installed !== root) yield* directoriesOfPackage(installed, target);
}

const archive = /\.asar(?=[\\/]|$)/;
const bunExecutable = /^(?:\/\$bunfs|B:[\\/]~BUN)[\\/]/;

/** The `fs` of Electron or Bun reads such a path, but the OS cannot execute it. */
export function isInArchive(path: string): boolean {
  return archive.test(path) || bunExecutable.test(path);
}

function* directoriesOfPackage(root: string, target: string): Generator<string> {
  for (const place of archive.test(root) ? [root.replace(archive, '$&.unpacked'), root] : [root]) {
    for (const [folder, rest] of [
      ['prebuilds', target],
      ['native', 'build/Release'],
      ['build', 'Release'],
    ] as const) {
      if (!mayBePlanted(place, folder)) yield join(place, folder, rest);
    }
  }
}

/** For a bundle in /tmp/app the place is /tmp, where anybody could make a folder of that name. */
function mayBePlanted(place: string, folder: string): boolean {
  const OTHERS_MAY_WRITE = 0o002;
  let isOpenToAll = false;
  try {
    isOpenToAll = process.platform !== 'win32' && (statSync(place).mode & OTHERS_MAY_WRITE) !== 0;
    if (!isOpenToAll) return false;
    const { uid } = lstatSync(join(place, folder));
    return uid !== 0 && uid !== process.geteuid?.() && uid !== statSync(__dirname).uid;
  } catch {
    return isOpenToAll;
  }
}

/** When this code has been bundled: an install within the bundle's reach, of this very version. */
function installedPackage(): string | undefined {
  try {
    const { createRequire } = require('node:module') as typeof import('node:module');
    const bundle = typeof __filename === 'string' ? __filename : (process.argv[1] ?? '');
    const manifest = createRequire(realpathSync(bundle)).resolve('procguard/package.json');
    // A bundler inlines this `require`, which pins the version that it bundled.
    const { version } = require('procguard/package.json');
    const installed = JSON.parse(readFileSync(manifest, 'utf8'));
    return installed.version === version ? dirname(manifest) : undefined;
  } catch {
    return undefined;
  }
}
