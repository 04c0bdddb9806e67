import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

test.for([
  ['every static library', 'nothing', '-static'],
  ['no static C library', '*" -static "*', '-static-libstdc++ -static-libgcc'],
  ['no static library at all', '*-static*', ''],
])('a toolchain with %s still links the keeper', ([, refused, flags], context) => {
  const compiler = join(scratchDirectory(context), 'compiler.sh');
  writeFileSync(compiler, `cat >/dev/null; case "$*" in ${refused}) exit 1;; esac`);
  const output = execFileSync(process.execPath, [join(root, 'scripts', 'static-link-flags.cjs')], {
    env: { ...process.env, CXX: `sh "${compiler}"` },
    encoding: 'utf8',
  });
  expect(output.trim()).toBe(flags);
});
