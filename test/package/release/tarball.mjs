// What holds of any tarball, also one with only this machine's binaries.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { useEveryEntryPoint } from '../entry-points.mjs';
import { assertFullStrength, assertWithoutAddon, doMainJob } from '../main-job.mjs';
import { install, packed, tarball, withoutCompiler } from './packed.mjs';
import { output } from './support.mjs';

const project = install('--ignore-scripts');

test('it works with --ignore-scripts and no compiler', () => {
  assertFullStrength(doMainJob(project));
});

test('with scripts allowed, neither `npm install` nor `npm ci` compiles', () => {
  const cwd = install();
  output('npm', ['ci', '--prefer-offline'], { cwd, env: withoutCompiler() });
  assertFullStrength(doMainJob(cwd));
});

test('every entry point works', () => {
  useEveryEntryPoint(project);
});

test('where no binary fits, spawning falls back to a group', () => {
  const message = assertWithoutAddon(doMainJob(project, { preload: 'pretend-freebsd.cjs' }));
  assert.match(message, /prebuilds\/freebsd-/);
});

test('every relative link in its Markdown leads to something in it', () => {
  const paths = packed.files.map(({ path }) => path);
  const links = paths
    .filter((path) => path.endsWith('.md'))
    .flatMap((page) => {
      const text = readFileSync(join(project, 'node_modules', 'procguard', page), 'utf8');
      const relative = text.matchAll(/\]\((?![a-z]+:)([^)#]+)[^)]*\)/g);
      return [...relative].map(([, path]) => ({ page, to: join(dirname(page), path) }));
    });
  assert.ok(links.some(({ page }) => page === 'README.md'));
  const isPacked = (to) => paths.some((path) => path === to || path.startsWith(join(to, '/')));
  assert.deepEqual(
    links.filter(({ to }) => !isPacked(to)),
    [],
  );
});

test('publint and attw are clean', () => {
  output('npx', ['publint', 'run', '--strict', tarball]);
  output('npx', ['attw', tarball]);
});
