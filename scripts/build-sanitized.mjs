// Builds the addon and the keeper with Clang's sanitizers, on Linux, and prints their directory:
// the value for PROCGUARD_BINARIES. The keeper holds its runtime; Node needs it preloaded.
import { buildWithCmake } from './lib/cmake.mjs';

const [kind] = process.argv.slice(2);
const sanitizers = new Map([
  ['address', 'address,undefined'],
  ['thread', 'thread'],
]).get(kind);
if (!sanitizers) {
  console.error('usage: build-sanitized.mjs address|thread');
  process.exit(2);
}
console.log(
  buildWithCmake(kind, { CMAKE_CXX_COMPILER: 'clang++', PROCGUARD_SANITIZE: sanitizers }),
);
