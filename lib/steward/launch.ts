import type { ChildProcess } from 'node:child_process';
import { basename, join, toNamespacedPath } from 'node:path';
import { addon, type CharterTerms, isFailure, type NativeTreeRequest } from '../binding/index.js';
import { systemError } from '../errors/index.js';
import { identify } from '../identity/index.js';
import { copyFileSync, isMainThread, spawnUnguarded } from '../runtime/index.js';
import { addressIn, makeKeys, type Steward } from './place.js';

export type StewardTerms = Pick<CharterTerms, 'maxOutput' | 'log' | 'isDaemon'> & {
  /** A descriptor, which the request may pass on as the steward's 2. */
  stderr?: number;
};

export interface Waiting {
  steward: Steward;
  /** Once a host has attached: starts the command. */
  proceed(): void;
  /** The steward exits, unless it has been told to proceed. */
  dismiss(): void;
}

/** Starts a steward in a folder that is new and private. Rejects with a system error. */
export async function launchSteward(
  request: NativeTreeRequest,
  folder: string,
  terms: StewardTerms,
): Promise<Waiting> {
  const keys = makeKeys(folder);
  const keeperPath = outOfThePackage(request.keeperPath, folder);
  const charter = addon().writeCharter(
    { ...request, keeperPath },
    { ...terms, ...keys, folder, address: addressIn(folder), leavesParent: !isMainThread() },
  );
  const { PROCGUARD_DISABLE, SystemRoot } = process.env;
  const child = spawnUnguarded(keeperPath, ['hold'], {
    argv0: 'procguard-keeper',
    // Windows starts nothing in a long path, and its pipes have no need of the folder.
    cwd: process.platform === 'win32' ? undefined : folder,
    env: { ...(PROCGUARD_DISABLE && { PROCGUARD_DISABLE }), ...(SystemRoot && { SystemRoot }) },
    stdio: ['pipe', 'pipe', terms.stderr ?? 'ignore'],
    detached: true,
    windowsHide: true,
  });
  const dismiss = (): void => {
    child.stdin?.end();
    child.stdout?.destroy();
    child.unref();
  };
  try {
    const { pid = child.pid as number } = await untilListening(child, charter);
    const identity = identify(pid, { followExec: true });
    if (!identity) throw new Error('its keeper was killed');
    return {
      steward: { folder, identity, ...keys },
      proceed: () => child.stdin?.write('!'),
      dismiss,
    };
  } catch (error) {
    dismiss();
    throw error;
  }
}

// Windows would not let the package be replaced while a program in it runs.
function outOfThePackage(keeperPath: string, folder: string): string {
  if (process.platform !== 'win32') return keeperPath;
  const copy = join(folder, basename(keeperPath));
  copyFileSync(keeperPath, copy);
  return copy.length < 260 ? copy : toNamespacedPath(copy);
}

async function untilListening(child: ChildProcess, charter: Buffer): Promise<{ pid?: number }> {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(charter.length);
  child.stdin?.on('error', () => {}).write(Buffer.concat([length, charter]));
  const line = await new Promise<string>((resolve, reject) => {
    child.on('error', reject);
    child.stdout?.once('data', (bytes) => resolve(String(bytes)));
    child.stdout?.once('close', () => reject(new Error('its keeper ended as it started')));
  });
  const reply: unknown = JSON.parse(line);
  if (isFailure(reply)) throw systemError(reply.errno, reply.syscall);
  return reply as { pid?: number };
}
