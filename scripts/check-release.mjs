// Refuses to publish unless every target is a release build of today's sources.
import { releaseFault, triples } from './lib/targets.mjs';

const faults = Object.keys(triples)
  .map((target) => [target, releaseFault(target)])
  .filter(([, fault]) => fault);
for (const [target, fault] of faults) console.error(`prebuilds/${target}: ${fault}.`);
if (faults.length > 0) {
  console.error('The set of binaries is incomplete. Run `npm run prebuilds`.');
  process.exitCode = 1;
}
