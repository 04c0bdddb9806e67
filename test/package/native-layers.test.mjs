import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';

const shared = ['os', 'policy', 'common'];
const roles = [
  'sys',
  'kernel',
  'launch',
  'members',
  'meter',
  'tree',
  'wire',
  'host_exit',
  'host',
].map((role) => `posix/${role}`);
const upTo = (role) => [...shared, ...roles.slice(0, roles.indexOf(`posix/${role}`) + 1)];

/** The folders that each may include, besides itself. */
const mayInclude = {
  os: [],
  policy: ['os'],
  common: ['os', 'policy'],
  ...Object.fromEntries(roles.map((role, rank) => [role, [...shared, ...roles.slice(0, rank)]])),
  linux: upTo('launch'),
  darwin: upTo('launch'),
  win32: shared,
  'win32/mingw': ['win32'],
  'keeper/steward': shared,
  'keeper/posix': [...upTo('wire'), 'keeper/steward'],
  'keeper/win32': [...shared, 'win32', 'keeper/steward'],
  bind: shared,
  release: [],
  '.': ['bind'],
};

function faultsOf(file, source) {
  const own = posix.dirname(file);
  if (!mayInclude[own]) return [`${file} is in no known layer`];
  const usesNode = /#include <(napi|node_api)\.h>/.test(source);
  if (usesNode && !['.', 'bind', 'win32/mingw'].includes(own)) return [`${file} uses Node-API`];
  return [...source.matchAll(/^#include "(.+)\.h"/gm)]
    .filter(([, header]) => ![own, ...mayInclude[own]].includes(posix.dirname(header)))
    .map(([, header]) => `${file} includes ${header}.h`);
}

test('each folder of native/ includes only what is below it', () => {
  const native = join(root, 'native');
  const files = readdirSync(native, { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => /\.(cc|h)$/.test(file) && !file.startsWith('build/'));
  expect(files).toContain('posix/tree/tree_life.cc');
  expect(files.flatMap((file) => faultsOf(file, readFileSync(join(native, file), 'utf8')))).toEqual(
    [],
  );
});

test.for([
  ['keeper/posix/a.cc', '#include "posix/host/a.h"'],
  ['posix/launch/a.cc', '#include "posix/wire/protocol.h"'],
  ['posix/tree/a.cc', '#include "linux/a.h"'],
  ['bind/a.cc', '#include "posix/sys/a.h"'],
  ['policy/a.cc', '#include "common/members.h"'],
  ['common/a.cc', '#include <napi.h>'],
  ['posix/a.cc', ''],
])('the rule catches %s with %s', ([file, source]) => {
  expect(faultsOf(file, source)).toHaveLength(1);
});
