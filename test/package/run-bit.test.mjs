import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { installCopy } from './installed-copy.mjs';
import { assertFullStrength, assertWithoutAddon, doMainJob } from './main-job.mjs';

/** An install whose keeper has lost its run bit, and an empty cache and temporary directory. */
function installWithoutRunBit(context) {
  const copy = installCopy(context);
  chmodSync(copy.keeper, 0o644);
  const env = { XDG_CACHE_HOME: join(copy.scratch, 'cache'), TMPDIR: join(copy.scratch, 'tmp') };
  for (const directory of Object.values(env)) mkdirSync(directory);
  return { ...copy, env };
}

function remounting(context, directory, options) {
  needNamespace(context);
  const script = `mount --bind "$0" "$0" && mount -o remount,bind,${options} "$0" && cd "$PWD" && "$@"`;
  return (file, args) => inNamespace('sh', ['-c', script, directory, file, ...args]);
}

function copiesIn(base) {
  return readdirSync(base, { recursive: true })
    .filter((file) => file.includes('/'))
    .map((file) => join(base, file));
}

test('a lost run bit is restored', (context) => {
  const { project, keeper, env } = installWithoutRunBit(context);
  assertFullStrength(doMainJob(project, { env }));
  expect(statSync(keeper).mode & 0o777).toBe(0o755);
  expect(copiesIn(env.XDG_CACHE_HOME)).toEqual([]);
});

test('a keeper that was left inside an asar runs as a copy', (context) => {
  const { scratch, project } = installCopy(context, 'resources/app.asar');
  const env = { XDG_CACHE_HOME: join(scratch, 'cache') };
  assertFullStrength(doMainJob(project, { env }));
  expect(copiesIn(env.XDG_CACHE_HOME)).toEqual([expect.stringMatching(/procguard-keeper$/)]);
});

test('a missing keeper means group containment, and one warning that names it', (context) => {
  const { project, keeper } = installCopy(context);
  rmSync(keeper);
  const { containment, warnings, identify } = doMainJob(project);
  expect({ containment, identify }).toEqual({ containment: 'group' });
  expect(warnings).toEqual([expect.stringContaining(`keeper is missing: ${keeper}. Reinstall`)]);
});

if (process.platform === 'linux') {
  test('a read-only install runs one private copy, which is replaced if damaged', (context) => {
    const { project, keeper, env } = installWithoutRunBit(context);
    const launcher = remounting(context, project, 'ro');
    assertFullStrength(doMainJob(project, { env, launcher }));
    const [copy] = copiesIn(env.XDG_CACHE_HOME);
    expect(statSync(copy).mode & 0o777).toBe(0o700);

    writeFileSync(copy, 'damaged');
    assertFullStrength(doMainJob(project, { env, launcher }));
    expect(copiesIn(env.XDG_CACHE_HOME)).toEqual([copy]);
    expect(readFileSync(copy).equals(readFileSync(keeper))).toBe(true);
  });

  test('a noexec install runs copies of both binaries', (context) => {
    const { project, env } = installWithoutRunBit(context);
    const result = doMainJob(project, { env, launcher: remounting(context, project, 'noexec') });
    assertFullStrength(result);
    expect(copiesIn(env.XDG_CACHE_HOME)).toHaveLength(2);
    expect(copiesIn(env.XDG_CACHE_HOME)).toContain(result.addon);
  });

  const traps = {
    'is open to others': (directory) => {
      mkdirSync(directory);
      chmodSync(directory, 0o777);
    },
    'is a link': (directory, scratch) => symlinkSync(scratch, directory),
    'others could replace': (directory) => chmodSync(join(directory, '..'), 0o777),
  };
  test.for(Object.keys(traps))('no copy goes into a directory that %s', (trap, context) => {
    const { scratch, project, env } = installWithoutRunBit(context);
    // In the namespace, every user is root.
    traps[trap](join(env.XDG_CACHE_HOME, 'procguard-0'), scratch);
    assertFullStrength(doMainJob(project, { env, launcher: remounting(context, project, 'ro') }));
    expect(copiesIn(env.TMPDIR)).toHaveLength(1);
  });

  test('where nothing can be executed, the error names noexec and the cure', (context) => {
    const { scratch, project, env } = installWithoutRunBit(context);
    const result = doMainJob(project, { env, launcher: remounting(context, scratch, 'noexec') });
    expect(assertWithoutAddon(result)).toMatch(/noexec mount.*PROCGUARD_BINARIES/s);
    expect([...copiesIn(env.XDG_CACHE_HOME), ...copiesIn(env.TMPDIR)]).toEqual([]);
  });
}
