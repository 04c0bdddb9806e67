import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { installCopy, target } from './installed-copy.mjs';
import { assertFullStrength, assertWithoutAddon, doMainJob } from './main-job.mjs';

function move(from, to) {
  cpSync(from, to, { recursive: true });
  rmSync(from, { recursive: true });
  return join(to, 'procguard.node');
}

function evaluate(project, code) {
  return execFileSync(process.execPath, ['-p', code], { cwd: project, env: {} }).toString().trim();
}

test('an install works with nothing on PATH', (context) => {
  const { project, addon } = installCopy(context);
  const result = doMainJob(project);
  assertFullStrength(result);
  expect(result.addon).toBe(addon);
});

test('the addon loads, and the setting is read, on first use', (context) => {
  const { scratch, project, binaries } = installCopy(context);
  const moved = move(binaries, join(scratch, 'elsewhere'));
  const code = `
    const loaded = () => process.report.getReport().sharedObjects.filter((f) => f.endsWith("procguard.node"));
    const { identify } = require('procguard');
    const before = loaded();
    process.env.PROCGUARD_BINARIES = '../elsewhere';
    identify(process.pid);
    JSON.stringify([before, loaded()])`;
  expect(JSON.parse(evaluate(project, code))).toEqual([[], [moved]]);
});

test.for([
  ['the binaries', ''],
  ['a copy of prebuilds/', target],
])('PROCGUARD_BINARIES may name %s', ([, folder], context) => {
  const { scratch, project, binaries } = installCopy(context);
  const moved = move(binaries, join(scratch, 'my binaries', folder));
  const result = doMainJob(project, { env: { PROCGUARD_BINARIES: join(scratch, 'my binaries') } });
  assertFullStrength(result);
  expect(result.addon).toBe(moved);
});

test('a wrong PROCGUARD_BINARIES is reported, not passed over', (context) => {
  const { scratch, project } = installCopy(context);
  const message = assertWithoutAddon(doMainJob(project, { env: { PROCGUARD_BINARIES: scratch } }));
  expect(message).toContain(`${join(scratch, 'procguard.node')}: not found`);
  expect(message).toContain('PROCGUARD_BINARIES is set');
});

test.for(['native/build/Release', 'build/Release'])(
  'a source build in %s stands in for a prebuild that does not load',
  (folder, context) => {
    const { project, installed, binaries, addon } = installCopy(context);
    cpSync(binaries, join(installed, folder), { recursive: true });
    writeFileSync(addon, 'damaged');
    const result = doMainJob(project);
    assertFullStrength(result);
    expect(result.addon).toBe(join(installed, folder, 'procguard.node'));
  },
);

test("where anybody may write, a stranger's folder of binaries is passed over", (context) => {
  needTwoUsers(context);
  const { project, installed, binaries, addon } = installCopy(context);
  const own = join(installed, 'build', 'Release');
  cpSync(binaries, own, { recursive: true });
  chownSync(join(installed, 'prebuilds'), 65534, 65534);
  expect(doMainJob(project).addon).toBe(addon);
  chmodSync(installed, 0o1777);
  expect(doMainJob(project).addon).toBe(join(own, 'procguard.node'));
});

test('binaries are found in app.asar.unpacked', (context) => {
  const { project, binaries } = installCopy(context, 'resources/app.asar');
  const moved = move(binaries, binaries.replace('app.asar', 'app.asar.unpacked'));
  const result = doMainJob(project);
  assertFullStrength(result);
  expect(result.addon).toBe(moved);
});

test('a bundle uses an install within its reach, but only of its own version', (context) => {
  const { project, installed } = installCopy(context);
  buildSync({
    stdin: { contents: "module.exports = require('procguard')", resolveDir: project },
    outfile: join(project, 'out', 'bundle.js'),
    bundle: true,
    platform: 'node',
  });
  const code = `try { require('./out/bundle.js').identify(process.pid).pid === process.pid }
    catch (error) { error.code }`;
  expect(evaluate(project, code)).toBe('true');

  const manifest = join(installed, 'package.json');
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest)), version: '99' }));
  expect(evaluate(project, code)).toBe('ERR_PROCGUARD_UNAVAILABLE');
});

test('with no binary for the platform, the error says what was looked for', (context) => {
  const { project, installed } = installCopy(context);
  const message = assertWithoutAddon(doMainJob(project, { preload: 'pretend-freebsd.cjs' }));
  expect(message).toContain(join(installed, 'prebuilds', `freebsd-${process.arch}`));
});

test('a first use with no descriptor free is not held against later ones', (context) => {
  const { project } = installCopy(context);
  const code = `
    const { identify } = require('procguard');
    const attempt = () => { try { return identify(process.pid).pid > 0 } catch (e) { return e.code } };
    const held = [];
    try { for (;;) held.push(fs.openSync('/dev/null')); } catch {}
    const starved = attempt();
    held.forEach((descriptor) => fs.closeSync(descriptor));
    [starved, attempt()].join()`;
  const limited = ['-c', 'ulimit -n 128 && exec "$@"', 'sh', process.execPath, '-p', code];
  const output = execFileSync('/bin/sh', limited, { cwd: project, env: {}, encoding: 'utf8' });
  expect(output).toBe('ERR_PROCGUARD_UNAVAILABLE,true\n');
});

if (target.startsWith('linux-')) {
  test('a musl process takes the musl folder, and names a glibc binary in it', (context) => {
    const { project, binaries, addon } = installCopy(context);
    // Like a musl loader, this one must fail to resolve the glibc binary's libraries.
    writeFileSync(addon, readFileSync(addon, 'latin1').replace('libc.so.6', 'libc.so.0'), 'latin1');
    const moved = move(binaries, binaries.replace('/linux-', '/linuxmusl-'));
    const message = assertWithoutAddon(doMainJob(project, { preload: 'pretend-musl.cjs' }));
    expect(message).toContain(`${moved}: built for glibc, but this process uses musl`);
  });
}
