// A lock is a set of claims: empty files, each named after the lock and the process that made it.
// A contender makes its claim and then lists the directory. It holds the lock if it sees no other
// live claim; of two that overlap, at least one sees the other. Names are never reused, so anybody
// may delete the claim of a dead process with no risk of deleting a successor's. An empty file
// needs no data block, so records can still be removed from a disk that is full.
import { randomBytes } from 'node:crypto';
import { readdirSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { ProcguardError } from '../../errors/index.js';
import { checkIdentity, identify, type ProcessIdentity } from '../../identity/index.js';
import { clearInterval, now, setInterval, wallClock } from '../../runtime/index.js';
import { unlessMissing } from '../failures.js';
import { delay } from '../pacing.js';
import { digest } from './digest.js';

const CLAIM = /^[0-9a-f]+\.([1-9]\d{0,9})\.((?:[0-9a-f]{2})+)\.([0-9a-f]+)\.(main|worker)\.\w+$/;

// The end of a Worker, or of a process in another container, cannot be seen from here. Such a claim
// lasts while its maker goes on touching it.
const LEASE = 15_000;
const RENEWAL = 2000;
const LONGEST_PAUSE = 100;

export interface Lock {
  directory: string;
  key: string;
  /** What the lock protects, for messages. */
  subject: string;
}

/** Runs `action` under the lock, giving it the path of the claim, which it may rename away. */
export async function withLock<T>(
  lock: Lock,
  patience: number,
  action: (claim: string) => T | Promise<T>,
): Promise<T> {
  const claim = await acquire(lock, patience);
  const renewal = setInterval(() => {
    const seconds = wallClock() / 1000;
    utimes(claim, seconds, seconds, () => {});
  }, RENEWAL);
  try {
    return await action(claim);
  } finally {
    clearInterval(renewal);
    rmSync(claim, { force: true });
  }
}

async function acquire({ directory, key, subject }: Lock, patience: number): Promise<string> {
  const deadline = now() + patience;
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    const name = claimName(key);
    const claim = join(directory, name);
    let rival: string | undefined;
    writeFileSync(claim, '', { flag: 'wx', mode: 0o600 });
    try {
      rival = liveClaims(directory, (other) => other.startsWith(key) && other !== name)[0];
    } catch (error) {
      rmSync(claim, { force: true });
      throw error;
    }
    if (!rival) return claim;
    rmSync(claim, { force: true });
    if (now() >= deadline) {
      const message = `${subject} is in use by process ${rival.split('.')[1]}`;
      throw new ProcguardError('ERR_PROCGUARD_BUSY', message);
    }
    await delay(1 + Math.random() * pause);
  }
}

export function clearDeadClaims(directory: string): void {
  unlessMissing(() => liveClaims(directory, () => true));
}

/** Deletes the dead ones on the way. */
function liveClaims(directory: string, wanted: (name: string) => boolean): string[] {
  return readdirSync(directory).filter((name) => {
    const fields = wanted(name) && CLAIM.exec(name);
    if (!fields) return false;
    if (isLive(join(directory, name), fields)) return true;
    rmSync(join(directory, name), { force: true });
    return false;
  });
}

function isLive(claim: string, [, pid, marker = '', scope, thread]: string[]): boolean {
  const own = ownIdentity();
  if (scope === digest(own.scope)) {
    const status = checkIdentity({
      pid: Number(pid),
      startMarker: Buffer.from(marker, 'hex').toString(),
      executable: own.executable,
      scope: own.scope,
      followExec: true,
    });
    if (status === 'gone' || status === 'different') return false;
    if (status === 'same' && thread === 'main') return true;
  }
  const touched = unlessMissing(() => statSync(claim).mtimeMs);
  return touched !== undefined && Math.abs(wallClock() - touched) < LEASE;
}

function claimName(key: string): string {
  const { pid, startMarker, scope } = ownIdentity();
  const marker = Buffer.from(startMarker).toString('hex');
  const thread = isMainThread ? 'main' : 'worker';
  return [key, pid, marker, digest(scope), thread, randomBytes(6).toString('hex')].join('.');
}

let self: ProcessIdentity | undefined;

function ownIdentity(): ProcessIdentity {
  self ??= identify(process.pid);
  if (self) return self;
  throw new ProcguardError('ERR_PROCGUARD_UNREADABLE', 'This process cannot identify itself');
}
