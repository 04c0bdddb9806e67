// The tests in this folder need the registry or other toolchains, so `npm test` leaves them out.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../../scripts/lib/places.mjs';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'procguard-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function newDirectory() {
  return mkdtempSync(join(scratch, 'dir-'));
}

export function newProject() {
  const project = newDirectory();
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  return project;
}

/** The standard output. A failure throws, with both outputs. */
export function output(file, args, options) {
  try {
    return execFileSync(file, args, { cwd: root, encoding: 'utf8', stdio: 'pipe', ...options });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
