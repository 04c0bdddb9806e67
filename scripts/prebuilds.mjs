// Cross-builds the named targets, or all eight, into prebuilds/.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { buildWithCmake } from './lib/cmake.mjs';
import { cache, root } from './lib/places.mjs';
import { addonName, install, keeperName, markAsRelease, triples } from './lib/targets.mjs';

const targets = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(triples);
const unknown = targets.find((target) => !Object.hasOwn(triples, target));
if (unknown) fail(`No target ${unknown}. The targets are ${Object.keys(triples).join(', ')}.`);

const zig = [join(cache, 'zig', 'bin'), ...(process.env.PATH ?? '').split(delimiter)]
  .map((directory) => join(directory, 'zig'))
  .find(existsSync);
if (!zig) fail(`zig 0.15 is needed, on PATH or in ${join(cache, 'zig', 'bin')}.`);

for (const target of targets) {
  // Every Linux gets the static musl keeper: it runs anywhere, and starts fastest.
  const keeperTarget = target.replace('linux-', 'linuxmusl-');
  install(join(crossBuild(target, 'procguard'), addonName), target);
  install(join(crossBuild(keeperTarget, 'procguard-keeper'), keeperName(target)), target);
  markAsRelease(target);
  console.log(`prebuilds/${target}`);
}

function crossBuild(target, part) {
  const variables = {
    CMAKE_TOOLCHAIN_FILE: join(root, 'scripts', 'zig-toolchain.cmake'),
    PROCGUARD_ZIG: zig,
    PROCGUARD_TRIPLE: triples[target],
    PROCGUARD_PLATFORM: target.replace(/(musl)?-.*/, ''),
    PROCGUARD_STATIC_KEEPER: target.startsWith('linuxmusl') ? 'ON' : 'OFF',
  };
  return buildWithCmake(target, variables, part);
}

function fail(message) {
  console.error(message);
  process.exit(2);
}
