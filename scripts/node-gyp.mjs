// The node-gyp that prebuildify runs. It builds incrementally where prebuildify asks for a rebuild,
// and downloads no headers that Node has brought along.
import { existsSync, realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { runQuietly } from './lib/quietly.mjs';

const prefix = join(realpathSync(process.execPath), '..', '..');
const hasHeaders = existsSync(join(prefix, 'include', 'node', 'common.gypi'));
runQuietly('node-gyp/bin/node-gyp.js', [
  'configure',
  'build',
  `--jobs=${availableParallelism()}`,
  '--loglevel=error',
  ...process.argv.filter((argument) => argument.startsWith('--arch=')),
  ...(hasHeaders ? [`--nodedir=${prefix}`] : []),
]);
