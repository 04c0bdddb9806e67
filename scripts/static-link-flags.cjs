// Prints the flags that link the keeper as statically as this toolchain can. Loading shared
// libraries costs more than the rest of a spawn, but some distributions ship no static ones.
const { spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const scratch = mkdtempSync(join(tmpdir(), 'procguard-'));
// CXX is a piece of shell, as it is to make.
const links = (flags) =>
  spawnSync(`${process.env.CXX || 'g++'} -x c++ - ${flags} -o probe`, {
    shell: true,
    cwd: scratch,
    input: 'int main() { return *new int(0); }',
  }).status === 0;

console.log(['-static', '-static-libstdc++ -static-libgcc'].find(links) ?? '');
rmSync(scratch, { recursive: true });
