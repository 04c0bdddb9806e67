// Builds the addon and the keeper with Clang's sanitizers, on Linux, and prints their directory:
// the value for PROCGUARD_BINARIES. The keeper holds its runtime; for Node see .ci/sanitized.sh.
import { resolve } from 'node:path';
import { buildWithCmake } from './lib/cmake.mjs';

const [kind, reports] = process.argv.slice(2);
const sanitizers = new Map([
  ['address', 'address,undefined'],
  ['thread', 'thread'],
]).get(kind);
if (!sanitizers || !reports) {
  console.error('usage: build-sanitized.mjs address|thread DIRECTORY-FOR-REPORTS');
  process.exit(2);
}
console.log(
  buildWithCmake(kind, {
    CMAKE_CXX_COMPILER: 'clang++',
    PROCGUARD_SANITIZE: sanitizers,
    PROCGUARD_REPORTS: resolve(reports),
  }),
);
