// The folders of prebuilds/, and what tells a release build from one that only suits this machine.
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, relative } from 'node:path';
import { root } from './places.mjs';

/** Zig's triple for each target. Its version is the oldest glibc or macOS that is supported. */
export const triples = {
  'linux-x64': 'x86_64-linux-gnu.2.17',
  'linux-arm64': 'aarch64-linux-gnu.2.17',
  'linuxmusl-x64': 'x86_64-linux-musl',
  'linuxmusl-arm64': 'aarch64-linux-musl',
  'darwin-x64': 'x86_64-macos.11.0',
  'darwin-arm64': 'aarch64-macos.11.0',
  'win32-x64': 'x86_64-windows-gnu',
  'win32-arm64': 'aarch64-windows-gnu',
};

export const addonName = 'procguard.node';

export function keeperName(target) {
  return target.startsWith('win32') ? 'procguard-keeper.exe' : 'procguard-keeper';
}

export function folderOf(target) {
  return join(root, 'prebuilds', target);
}

export function hostTarget() {
  const { platform, arch, report } = process;
  const musl = platform === 'linux' && !report.getReport().header.glibcVersionRuntime;
  return `${platform}${musl ? 'musl' : ''}-${arch}`;
}

export function install(file, target) {
  const destination = join(folderOf(target), basename(file));
  mkdirSync(folderOf(target), { recursive: true });
  // A running copy must not be overwritten in place.
  copyFileSync(file, `${destination}.new`);
  renameSync(`${destination}.new`, destination);
}

export function markAsRelease(target) {
  writeFileSync(stampOf(target), digest(target));
}

/** Why the folder is not what `npm run prebuilds` makes of today's sources, or undefined. */
export function releaseFault(target) {
  const missing = binariesOf(target).find((file) => !existsSync(file));
  if (missing) return `${basename(missing)} is missing`;
  if (!existsSync(stampOf(target))) return 'it is not a release build';
  if (readFileSync(stampOf(target), 'utf8') === digest(target)) return undefined;
  return 'its binaries or the sources have changed since the release build';
}

function stampOf(target) {
  return join(folderOf(target), 'release.sha256');
}

function binariesOf(target) {
  return [addonName, keeperName(target)].map((name) => join(folderOf(target), name));
}

function digest(target) {
  const sources = readdirSync(join(root, 'native'), { recursive: true })
    .filter((file) => /\.(cc|h|inc)$/.test(file))
    .map((file) => join(root, 'native', file).replaceAll('\\', '/'))
    .sort();
  const hash = createHash('sha256');
  for (const file of [join(root, 'CMakeLists.txt'), ...sources, ...binariesOf(target)]) {
    hash.update(relative(root, file).replaceAll('\\', '/')).update(readFileSync(file));
  }
  return hash.digest('hex');
}
