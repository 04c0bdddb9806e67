// Builds the addon and the keeper for this machine, with node-gyp under prebuildify, into prebuilds/.
import { join } from 'node:path';
import { promisify } from 'node:util';
import prebuildify from 'prebuildify';
import { root } from './lib/places.mjs';
import { hostTarget, install, keeperName, releaseFault } from './lib/targets.mjs';

const target = hostTarget();
// `npm pack` and `npm publish` come through here too, and must keep the portable binaries.
if (releaseFault(target) === undefined) {
  console.error(`prebuilds/${target} is a release build of these sources, and is kept.`);
} else {
  // About prebuildify's way of passing arguments to a shell.
  process.noDeprecation = true;
  await promisify(prebuildify)({
    cwd: root,
    platform: target.split('-')[0],
    napi: true,
    targets: [process.versions.node],
    nodeGyp: 'node scripts/node-gyp.mjs',
    shell: true,
    cache: join(root, 'build'),
  }).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
  install(join(root, 'build', 'Release', keeperName(target)), target);
}
