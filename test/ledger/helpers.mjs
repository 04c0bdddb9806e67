import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { identify } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { untilGone } from '../helpers/processes.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

export const DAEMON = fixture('ledger/daemon.cjs');
export const posix = process.platform !== 'win32';

/** A ledger in a scratch directory. Whatever it records is stopped when the test ends. */
export function scratchLedger(context, owner = 'project') {
  const scratch = scratchDirectory(context);
  const dir = join(scratch, 'ledger');
  const problems = [];
  const open = (name) => {
    const opened = openLedger({ dir, owner: name, onProblem: (one) => problems.push(one) });
    context.onTestFinished(() => opened.stop(undefined, { gracePeriod: 0 }).catch(() => {}));
    return opened;
  };
  return { ledger: open(owner), open, scratch, dir, problems };
}

/** An unguarded process in a group of its own, which is killed when the test ends. */
export function start(context, file, args, options = {}) {
  const child = spawn(file, args, { detached: true, stdio: 'pipe', ...options });
  context.onTestFinished(() => {
    child.kill('SIGKILL');
    return untilGone(child.pid);
  });
  return child;
}

export async function startDaemon(context, env = {}) {
  const child = start(context, process.execPath, [DAEMON], { env: { ...process.env, ...env } });
  await once(child.stdout, 'data');
  return Object.assign(child, { identity: identify(child.pid) });
}

export async function kill(child) {
  child.kill('SIGKILL');
  await once(child, 'exit');
}

export async function deadIdentity(context) {
  const child = await startDaemon(context);
  await kill(child);
  return child.identity;
}

/** Worked out from the documented format, not with the library's code. */
export function recordFile(dir, owner, name) {
  const key = (text) => createHash('sha256').update(text).digest('hex').slice(0, 32);
  return join(dir, 'records', key(owner), `${key(name)}.json`);
}

export function filesIn(dir) {
  const paths = readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
  const files = paths.filter((path) => statSync(path).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(path, 'latin1')]));
}

export function pidsIn(file) {
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).map(Number) : [];
}

export const namesOf = (records) => records.map(({ name }) => name);
