// Packs the clone as it is.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { newDirectory, newProject, output } from './support.mjs';

const destination = newDirectory();
const listing = output('npm', ['pack', '--silent', '--json', '--pack-destination', destination]);
export const [packed] = JSON.parse(listing.slice(listing.search(/^\[/m)));
export const tarball = join(destination, packed.filename);

// The one that is to be published. Packing is reproducible, so these tests then speak for it.
const { PROCGUARD_TARBALL: candidate } = process.env;
if (candidate) {
  assert.ok(readFileSync(candidate).equals(readFileSync(tarball)), `${candidate} is another pack`);
}

/** An environment with Node, npm and a shell, and no compiler, make or Python. */
export function withoutCompiler() {
  const bin = newDirectory();
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(output('sh', ['-c', 'command -v npm']).trim(), join(bin, 'npm'));
  symlinkSync('/bin/sh', join(bin, 'sh'));
  return { ...process.env, PATH: bin };
}

export function install(...flags) {
  const cwd = newProject();
  output('npm', ['install', '--prefer-offline', ...flags, tarball], {
    cwd,
    env: withoutCompiler(),
  });
  return cwd;
}
