// A fork copies the host's page tables, so its cost grows with the host's memory.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApplication } from '../helpers/application.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { makeProject, PRELOAD } from './project.mjs';

const CHILDREN = 8;
const app = `import { spawn } from 'node:child_process';
  import { once } from 'node:events';
  for (let count = 0; count < ${CHILDREN}; count++) await once(spawn('true'), 'close');`;

async function countForks(context, flags) {
  const cwd = makeProject(context, { 'app.mjs': app });
  // Without -f this traces the main thread alone, which is where libuv forks.
  const args = ['-o', 'calls', '-e', 'trace=process', process.execPath, ...flags, 'app.mjs'];
  const host = startApplication(context, 'strace', args, { cwd });
  expect(await host.finished()).toEqual({ code: 0, signal: null, output: '' });
  const calls = readFileSync(join(cwd, 'calls'), 'utf8').split('\n');
  return calls.filter((call) => /^(fork|clone3?)\((?!.*CLONE_VM).* = \d+$/.test(call)).length;
}

test('children that follow each other cost the host one fork at most', async (context) => {
  needProgram(context, 'strace');
  expect(await countForks(context, [])).toBe(CHILDREN);
  expect(await countForks(context, PRELOAD)).toBeLessThanOrEqual(1);
});
