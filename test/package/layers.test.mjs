import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';

const layers = [
  'errors, runtime < binding, output < identity, plain, terminal < snapshot < signal',
  'guard, request < start < capture',
  'spawn, run, steward < job, register < ledger < services < adapters, cli',
  // The entry points, such as lib/index.ts, are above every folder.
  '',
]
  .flatMap((line) => line.split(' < '))
  .map((layer) => layer.split(', '));

const folderOf = (file) => (file.includes('/') ? file.split('/')[0] : '');
const rankOf = (folder) => layers.findIndex((layer) => layer.includes(folder));

function faultsOf(file, source) {
  const own = folderOf(file);
  if (rankOf(own) < 0) return [`${file} is in no known layer`];
  return ts
    .preProcessFile(source, true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => posix.join(posix.dirname(file), fileName))
    .filter((imported) => folderOf(imported) !== own)
    .flatMap((imported) => {
      const folder = folderOf(imported);
      if (rankOf(folder) >= rankOf(own)) return `${file} imports upwards: ${imported}`;
      return imported === `${folder}/index.js` ? [] : `${file} bypasses an index: ${imported}`;
    });
}

test('each folder of lib/ imports only the index of a folder below it', () => {
  const lib = join(root, 'lib');
  const files = readdirSync(lib, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => file.replaceAll('\\', '/'));
  expect(files).toContain('binding/load.ts');
  expect(files.flatMap((file) => faultsOf(file, readFileSync(join(lib, file), 'utf8')))).toEqual(
    [],
  );
});

test.for([
  ['spawn/a.ts', "import type { A } from '../run/index.js';", 'imports upwards'],
  ['cli/a.ts', "await import('../adapters/index.js');", 'imports upwards'],
  ['run/a.ts', "export * from '../index.js';", 'imports upwards'],
  ['run/a.ts', "import { a } from '../start/a.js';", 'bypasses an index'],
  ['run/a.ts', "import { spawn } from '../spawn/index.js';", 'imports upwards'],
  ['capture/a.ts', "import { run } from '../run/index.js';", 'imports upwards'],
  ['job/a.ts', "require('../register/index.js');", 'imports upwards'],
  ['register/a.ts', "import { a } from '../capture/a.js';", 'bypasses an index'],
  ['other/a.ts', '', 'no known layer'],
])('the rule catches %s with "%s"', ([file, source, fault]) => {
  expect(faultsOf(file, source)).toEqual([expect.stringContaining(fault)]);
});
