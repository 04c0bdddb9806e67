import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A contender that times `posix_spawn` and `waitpid` in a C program. `end()` ends that program. */
export function bareSpawner() {
  const directory = mkdtempSync(join(tmpdir(), 'procguard-'));
  const program = join(directory, 'bare-spawn');
  execFileSync('cc', [
    '-O2',
    '-o',
    program,
    fileURLToPath(new URL('fixtures/bare-spawn.c', import.meta.url)),
  ]);
  const { stdin, stdout } = spawn(program);
  rmSync(directory, { recursive: true });
  const time = async () => {
    stdin.write('.');
    return Number((await once(stdout, 'data'))[0]);
  };
  return Object.assign(time, { end: () => stdin.end() });
}
