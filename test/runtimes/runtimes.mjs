import { join } from 'node:path';
import { packageRoot } from '../helpers/application.mjs';

const installed = (path) => join(packageRoot, 'node_modules', path);

/** Each `command` takes a script and its arguments. Neither runtime may go to the network. */
export const runtimes = [
  {
    name: 'Bun',
    command: [installed('bun/bin/bun.exe'), '--no-install'],
    env: { DO_NOT_TRACK: '1', BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0' },
  },
  {
    name: 'Deno',
    command: [installed('deno/deno'), 'run', '--allow-all', '--cached-only', '--no-lock'],
    env: { DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(packageRoot, 'build', 'deno') },
  },
];
