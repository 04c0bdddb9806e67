// What holds of the tarball that is published. It needs `npm run prebuilds`.
import assert from 'node:assert/strict';
import { appendFileSync, cpSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../../scripts/lib/places.mjs';
import { addonName, hostTarget, keeperName, triples } from '../../../scripts/lib/targets.mjs';
import { assertFullStrength, assertWithoutAddon, doMainJob } from '../main-job.mjs';
import { install, packed } from './packed.mjs';
import { newDirectory, output } from './support.mjs';

test('packing keeps the release binaries, and holds all eight targets in under 4.5 MB', (t) => {
  output('node', ['scripts/check-release.mjs']);
  const modes = new Map(packed.files.map(({ path, mode }) => [path, mode]));
  for (const target of Object.keys(triples)) {
    assert.ok(modes.has(`prebuilds/${target}/${addonName}`), target);
    assert.ok(modes.get(`prebuilds/${target}/${keeperName(target)}`) & 0o111, target);
  }
  t.diagnostic(`${packed.size} bytes`);
  assert.ok(packed.size < 4_500_000, `${packed.size} bytes`);
});

test('a musl addon under glibc is named as such', () => {
  const project = install('--ignore-scripts');
  const PROCGUARD_BINARIES = join(root, 'prebuilds', `linuxmusl-${process.arch}`);
  const message = assertWithoutAddon(doMainJob(project, { env: { PROCGUARD_BINARIES } }));
  assert.match(message, /built for musl, but this process uses glibc/);
});

test('the build command that the error gives works', () => {
  const cwd = install('--ignore-scripts');
  rmSync(join(cwd, 'node_modules', 'procguard', 'prebuilds', hostTarget()), { recursive: true });
  const command = assertWithoutAddon(doMainJob(cwd)).split('\n').at(-1);
  const PATH = `${join(root, 'node_modules', '.bin')}:${process.env.PATH}`;
  const npm_config_nodedir = dirname(dirname(process.execPath));
  output('sh', ['-c', command.replace('npx ', '')], {
    cwd,
    env: { ...process.env, PATH, npm_config_nodedir, JOBS: 'max' },
  });
  assertFullStrength(doMainJob(cwd));
});

const damage = {
  'win32-arm64: procguard-keeper.exe is missing': (copy) =>
    rmSync(join(copy, 'prebuilds/win32-arm64/procguard-keeper.exe')),
  'darwin-x64: it is not a release build': (copy) =>
    rmSync(join(copy, 'prebuilds/darwin-x64/release.sha256')),
  'linux-x64: its binaries or the sources have changed': (copy) =>
    appendFileSync(join(copy, 'prebuilds/linux-x64/procguard.node'), '\0'),
  'linux-arm64: its binaries or the sources have changed': (copy) =>
    appendFileSync(join(copy, 'native/addon.cc'), '\n'),
};
for (const [fault, inflict] of Object.entries(damage)) {
  test(`publishing refuses ${fault}`, () => {
    const cwd = newDirectory();
    for (const part of ['package.json', 'CMakeLists.txt', 'native', 'scripts', 'prebuilds']) {
      cpSync(join(root, part), join(cwd, part), { recursive: true });
    }
    output('npm', ['run', 'prepublishOnly'], { cwd });
    inflict(cwd);
    assert.throws(
      () => output('npm', ['publish', '--dry-run', '--offline'], { cwd }),
      new RegExp(fault),
    );
  });
}
