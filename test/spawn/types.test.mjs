import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

test('the types follow stdio and encoding, as Node’s do', () => {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target esnext --types node';
  const usage = fileURLToPath(new URL('fixtures/usage.mts', import.meta.url));
  const { stdout, status } = spawnSync(process.execPath, [tsc, ...flags.split(' '), usage], {
    encoding: 'utf8',
  });
  expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
});
