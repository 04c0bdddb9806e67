import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from './application.mjs';
import { scratchDirectory } from './scratch.mjs';

export const binariesUnderTest =
  process.env.PROCGUARD_BINARIES ||
  join(packageRoot, 'prebuilds', `${process.platform}-${process.arch}`);

/** A value for PROCGUARD_BINARIES that has no keeper. */
export function addonAlone(context) {
  const directory = scratchDirectory(context);
  copyFileSync(join(binariesUnderTest, 'procguard.node'), join(directory, 'procguard.node'));
  return directory;
}
