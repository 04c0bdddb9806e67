// Builds the addon and the keeper for this machine with node-gyp, and puts them in prebuilds/.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const nodeGyp = createRequire(import.meta.url).resolve('node-gyp/bin/node-gyp.js');
execFileSync(process.execPath, [nodeGyp, 'configure', 'build', '--jobs=max', '--loglevel=error'], {
  cwd: root,
  stdio: 'inherit',
});

const target = join(root, 'prebuilds', `${process.platform}-${process.arch}`);
mkdirSync(target, { recursive: true });
for (const file of [
  'procguard.node',
  `procguard-keeper${process.platform === 'win32' ? '.exe' : ''}`,
]) {
  // A running copy must not be overwritten in place.
  copyFileSync(join(root, 'build', 'Release', file), join(target, `${file}.new`));
  renameSync(join(target, `${file}.new`), join(target, file));
}
