import { cpSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../helpers/application.mjs';

/** Gives `directory` a copy of the package of its own, with the binaries for this machine. */
export function installCopy(directory) {
  for (const part of ['package.json', 'dist', `prebuilds/${process.platform}-${process.arch}`]) {
    const copy = join(directory, 'node_modules', 'procguard', part);
    cpSync(join(packageRoot, part), copy, { recursive: true });
  }
  linkEmulator(directory);
}

/** The one dependency that a bundler meets. */
export function linkEmulator(directory) {
  const scope = join('node_modules', '@xterm');
  if (!existsSync(join(directory, scope)))
    symlinkSync(join(packageRoot, scope), join(directory, scope));
}

/** Lets npx in `directory` find our development tools. */
export function linkTools(directory, ...names) {
  const bin = join('node_modules', '.bin');
  mkdirSync(join(directory, bin), { recursive: true });
  for (const name of names) symlinkSync(join(packageRoot, bin, name), join(directory, bin, name));
}
