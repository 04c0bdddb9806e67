import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { buildTree } from './places.mjs';
import { runQuietly } from './quietly.mjs';

/** Builds one target of CMakeLists.txt in the named tree, and returns the output directory. */
export function buildWithCmake(name, variables, target = 'all') {
  const tree = buildTree(name);
  const cmakeJs = (...args) =>
    runQuietly('cmake-js/bin/cmake-js', [...args, `--out=${tree}`, '--log-level=error']);
  const werror = process.env.PROCGUARD_WERROR ? 'ON' : 'OFF';
  const settings = Object.entries({ PROCGUARD_WERROR: werror, ...variables });
  // Always configured anew, because that is what lists the sources.
  cmakeJs('configure', ...settings.map(([key, value]) => `--CD${key}=${value}`));
  cmakeJs('build', `--target=${target}`, `--parallel=${availableParallelism()}`);
  return join(tree, 'out');
}
