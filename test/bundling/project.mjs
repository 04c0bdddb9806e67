import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../helpers/application.mjs';

/** Gives `directory` a copy of the package of its own, with the binaries for this machine. */
export function installCopy(directory) {
  for (const part of ['package.json', 'dist', `prebuilds/${process.platform}-${process.arch}`]) {
    const copy = join(directory, 'node_modules', 'procguard', part);
    cpSync(join(packageRoot, part), copy, { recursive: true });
  }
}

/** Lets npx in `directory` find our development tools. */
export function linkTools(directory, ...names) {
  const bin = join('node_modules', '.bin');
  mkdirSync(join(directory, bin), { recursive: true });
  for (const name of names) symlinkSync(join(packageRoot, bin, name), join(directory, bin, name));
}
