// Needs the tools that .ci/steps/binaries.sh installs, on x64 Linux.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import headers from 'node-api-headers';
import { cache } from '../../../scripts/lib/places.mjs';
import { addonName, folderOf, keeperName, triples } from '../../../scripts/lib/targets.mjs';
import { packageFixture } from '../main-job.mjs';
import { newDirectory, output } from './support.mjs';

const addonOf = (target) => join(folderOf(target), addonName);
const keeperOf = (target) => join(folderOf(target), keeperName(target));
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const nodeApi = Object.values(headers.symbols.v8).flat();
const arm64Root = join(cache, 'root-arm64');

for (const arch of ['x64', 'arm64']) {
  test(`darwin-${arch} leaves only Node-API 8 to be found at run time`, () => {
    const unbound = (file) => {
      const symbols = output('llvm-nm-14', ['--undefined-only', '-m', file]);
      assert.match(symbols, /_proc_pidinfo \(from libSystem\)/);
      return matches(symbols, /external _(\S+)(?! \(from libSystem\))(?: |$)/gm);
    };
    const inAddon = unbound(addonOf(`darwin-${arch}`));
    assert.ok(inAddon.includes('napi_create_function'));
    assert.deepEqual(
      inAddon.filter((name) => !nodeApi.includes(name)),
      [],
    );
    assert.deepEqual(unbound(keeperOf(`darwin-${arch}`)), []);
  });

  test(`darwin-${arch} has room after its header for the load command that codesign adds`, () => {
    for (const file of [addonOf(`darwin-${arch}`), keeperOf(`darwin-${arch}`)]) {
      const [headerBytes, signatureCommandBytes] = [32, 16];
      const commandsEnd = headerBytes + readFileSync(file).readUInt32LE(20);
      const sections = output('llvm-readobj-14', ['--sections', file]);
      const offsets = matches(sections, /^ +Offset: ([1-9]\d*)$/gm);
      assert.ok(offsets.length > 0);
      assert.ok(Math.min(...offsets) - commandsEnd >= signatureCommandBytes, file);
    }
  });

  test(`win32-${arch} imports from Windows alone, whatever the host is called`, () => {
    for (const file of [addonOf(`win32-${arch}`), keeperOf(`win32-${arch}`)]) {
      const libraries = matches(output('llvm-readobj-14', ['--coff-imports', file]), /Name: (.+)/g);
      assert.ok(libraries.includes('KERNEL32.dll'));
      const system =
        /^(api-ms-win-[\w-]+|kernel32|ntdll|advapi32|shell32|user32|iphlpapi|ws2_32)\.dll$/i;
      assert.deepEqual(
        libraries.filter((name) => !system.test(name)),
        [],
      );
    }
  });

  test(`linux-${arch} needs glibc 2.17 and no other library, and is never unloaded`, () => {
    const addon = output('readelf', ['--dynamic', '--version-info', addonOf(`linux-${arch}`)]);
    assert.ok(Math.max(...matches(addon, /GLIBC_2\.(\d+)/g)) <= 17);
    for (const library of matches(addon, /Shared library: \[(.+)\]/g)) {
      assert.match(library, /^(libc|libm|libdl|libpthread|librt|ld-linux[\w-]+)\.so/);
    }
    assert.match(addon, /NODELETE/);
    assert.match(output('readelf', ['--dynamic', keeperOf(`linux-${arch}`)]), /no dynamic section/);
  });

  test(`linuxmusl-${arch} loads under musl, with every symbol resolved`, () => {
    const target = `linuxmusl-${arch}`;
    const [stubs, host] = ['stubs.c', 'host'].map((name) => join(newDirectory(), name));
    writeFileSync(stubs, nodeApi.map((name) => `void ${name}(void) {}\n`).join(''));
    const flags = ['-target', triples[target], '-dynamic', '-rdynamic', '-O2', '-o', host];
    output(join(cache, 'zig/bin/zig'), ['cc', ...flags, stubs, packageFixture('open-addon.c')]);
    const linker = join(cache, 'root-amd64', 'lib', 'ld-musl-x86_64.so.1');
    const [file, ...args] = arch === 'x64' ? [linker] : ['qemu-aarch64', '-L', arm64Root];
    assert.equal(output(file, [...args, host, addonOf(target)]), 'loaded\n');
    assert.ok(readFileSync(keeperOf(target)).equals(readFileSync(keeperOf(`linux-${arch}`))));
  });
}

// qemu has no subreaper, and cannot execute the keeper unless the kernel is set up for it.
test('linux-arm64 reads processes and guards a group under qemu', () => {
  const code = `
    const { identify, checkIdentity, run } = require('procguard');
    run('/bin/echo', ['hello'], { containment: 'group' }).then(({ stdout }) =>
      console.log(process.arch, checkIdentity(identify(process.ppid)), stdout.trim()));`;
  const node = join(arm64Root, 'usr', 'bin', 'node');
  assert.equal(output('qemu-aarch64', ['-L', arm64Root, node, '-e', code]), 'arm64 same hello\n');
});
