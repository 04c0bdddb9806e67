import { randomBytes } from 'node:crypto';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { ProcessIdentity } from '../identity/index.js';
import { readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from '../runtime/index.js';

// macOS has the least room.
const LONGEST_SOCKET_PATH = 103;
const LARGEST_KEYS = 1024;

/** Where a steward keeps its files and listens, and how each side proves itself. */
export interface Place {
  folder: string;
  hostsKey: string;
  stewardsKey: string;
}

export interface Steward extends Place {
  identity: ProcessIdentity;
}

export function randomName(): string {
  return randomBytes(12).toString('hex');
}

export function makeKeys(folder: string): Omit<Place, 'folder'> {
  const [hostsKey, stewardsKey] = [randomName(), randomName()];
  writeFileSync(join(folder, 'keys'), `${hostsKey} ${stewardsKey}\n`, { flag: 'wx', mode: 0o600 });
  return { hostsKey, stewardsKey };
}

/** If the keys are lost, nobody who answers is believed. */
export function stewardIn(folder: string, identity: ProcessIdentity): Steward {
  const file = join(folder, 'keys');
  const stats = statSync(file, { throwIfNoEntry: false });
  const text = stats?.isFile() && stats.size <= LARGEST_KEYS ? readFileSync(file, 'utf8') : '';
  const [hostsKey = '', stewardsKey = randomName()] = text.match(/\w+/g) ?? [];
  return { folder, identity, hostsKey, stewardsKey };
}

/** As the steward says it, whose working directory is the folder. */
export function addressIn(folder: string): string {
  return process.platform === 'win32' ? `\\\\.\\pipe\\procguard-job-${basename(folder)}` : 'socket';
}

/** `connect` must have used the address when it returns. */
export function withAddress<T>({ folder }: Place, connect: (address: string) => T): T {
  const name = addressIn(folder);
  if (process.platform === 'win32') return connect(name);
  const fits = (directory: string): boolean =>
    Buffer.byteLength(join(directory, name)) <= LONGEST_SOCKET_PATH;
  if (fits(folder)) return connect(join(folder, name));
  const alias = `procguard-${randomName()}`;
  const shortcut = join(fits(join(tmpdir(), alias)) ? tmpdir() : '/tmp', alias);
  symlinkSync(folder, shortcut);
  try {
    return connect(join(shortcut, name));
  } finally {
    rmSync(shortcut);
  }
}
