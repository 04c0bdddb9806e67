// Node resets ignored signals before `procguard run` begins, which does not guess what they were.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { start } from '../ledger/helpers.mjs';
import { CLI, finished } from './helpers.mjs';

const RUN = [process.execPath, CLI, 'run', '--'];
const SHOW = ['grep', '^SigIgn', '/proc/self/status'];
const NONE = 'SigIgn:\t0000000000000000\n';

const shownAfter = ([file, ...args]) => String(spawnSync(file, [...args, ...SHOW]).stdout);

onLinux('the command of `procguard run`', () => {
  test.for(['HUP', 'INT', 'PIPE'])('does not ignore a %s that only an outer shell does', (name) => {
    const script = `trap '' ${name}; (trap - ${name}; exec "$@"); :`;
    const shell = ['bash', '--norc', '-c', script, 'bash'];
    expect([shownAfter([...shell, ...RUN]), shownAfter(shell)]).toEqual([NONE, NONE]);
  });

  test('does not ignore a signal that a preload has stopped listening for', (context) => {
    const preload = join(scratchDirectory(context), 'preload.cjs');
    writeFileSync(preload, "process.on('SIGHUP', Date).off('SIGHUP', Date);");
    expect(shownAfter([process.execPath, '--require', preload, ...RUN.slice(1)])).toBe(NONE);
  });

  test('outlives a hang-up under `-- nohup`, and so does procguard', async (context) => {
    const script = 'echo $$; read line; kill -HUP $$; exit 7';
    const child = start(context, RUN[0], [...RUN.slice(1), 'nohup', 'sh', '-c', script]);
    await once(child.stdout, 'data');
    child.kill('SIGHUP');
    child.stdin.end('\n');
    expect(await finished(child)).toMatchObject({ code: 7, signal: null, stderr: '' });
  });

  test('keeps its exit status although SIGCHLD was ignored', async (context) => {
    const child = start(context, 'env', ['--ignore-signal=CHLD', ...RUN, 'sh', '-c', 'exit 7']);
    expect(await finished(child)).toMatchObject({ code: 7, stderr: '' });
  });
});
