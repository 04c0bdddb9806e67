import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/lib/places.mjs';
import { addonName, hostTarget, keeperName } from '../../scripts/lib/targets.mjs';
import { linkEmulator } from '../bundling/project.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

export const target = hostTarget();

/** A project, at `folder` of a scratch directory, with this machine's build of the package. */
export function installCopy(context, folder = 'a project') {
  const scratch = scratchDirectory(context);
  const project = join(scratch, folder);
  const installed = join(project, 'node_modules', 'procguard');
  for (const part of ['package.json', 'dist', join('prebuilds', target)]) {
    cpSync(join(root, part), join(installed, part), { recursive: true });
  }
  linkEmulator(project);
  const binaries = join(installed, 'prebuilds', target);
  const [addon, keeper] = [addonName, keeperName(target)].map((name) => join(binaries, name));
  return { scratch, project, installed, binaries, addon, keeper };
}
