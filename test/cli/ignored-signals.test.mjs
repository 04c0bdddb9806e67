// The signals that `procguard run` was started ignoring, beside those of a command run without it.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { start } from '../ledger/helpers.mjs';
import { CLI, finished } from './helpers.mjs';

const RUN = [process.execPath, CLI, 'run', '--'];
const SHOW = ['grep', '^SigIgn', '/proc/self/status'];
const UNUSED_BY_NODE =
  'HUP QUIT TRAP USR2 ALRM CONT TSTP TTIN TTOU URG XCPU VTALRM PROF WINCH IO PWR SYS'.split(' ');

/** The names of the signals that `SHOW` ignores, at the end of this command line. */
function ignoredAfter([file, ...args], env) {
  const options = { encoding: 'utf8', env: { PATH: process.env.PATH, ...env }, timeout: 55_000 };
  const mask = BigInt(`0x${spawnSync(file, [...args, ...SHOW], options).stdout.split(/\s/)[1]}`);
  const names = [...UNUSED_BY_NODE, 'INT', 'USR1', 'PIPE', 'TERM', 'CHLD', 'XFSZ'];
  return names.filter((name) => (mask >> BigInt(constants.signals[`SIG${name}`] - 1)) & 1n);
}

// The `:` keeps the shell from replacing itself.
const shellIgnoring = (names) => ['bash', '--norc', '-c', `trap '' ${names}; "$@"; :`, 'bash'];

if (process.platform === 'linux') {
  test("where Node leaves no mark, a parent shell's are passed on", () => {
    const shell = shellIgnoring('HUP INT USR1 PIPE XFSZ');
    const ignored = ignoredAfter([...shell, ...RUN], { PROCGUARD_DISABLE: 'signal-marks' });
    expect(ignored).toEqual(['HUP', 'INT', 'USR1', 'PIPE', 'XFSZ']);
    expect(ignored).toEqual(ignoredAfter(shell));
  });

  test('and not those that another parent ignores for itself', () => {
    const line = ['nohup', ...RUN];
    expect(ignoredAfter(line, { PROCGUARD_DISABLE: 'signal-marks' })).toEqual([]);
  });

  test.for(['SIGINT', 'SIGTERM'])(
    'a preload that stops listening for %s and others makes none ignored',
    (signal, context) => {
      const preload = join(scratchDirectory(context), 'preload.cjs');
      const toggle = `for (const name of ['SIGHUP', '${signal}']) process.on(name, Date).off(name, Date);`;
      writeFileSync(preload, toggle);
      expect(ignoredAfter([process.execPath, '--require', preload, ...RUN.slice(1)])).toEqual([]);
    },
  );
}

// glibc leaves no mark on arm64.
if (process.platform === 'linux' && process.arch === 'x64') {
  test('any that Node has no use for are passed on, whoever the parent is', () => {
    const passOn = (names) => {
      const starter = ['env', `--ignore-signal=${names}`];
      expect(ignoredAfter([...starter, ...RUN])).toEqual(names);
      expect(ignoredAfter(starter)).toEqual(names);
    };
    const examples = [[UNUSED_BY_NODE]];
    const names = fc.subarray(UNUSED_BY_NODE, { minLength: 1 });
    fc.assert(fc.property(names, passOn), { seed: 1, numRuns: 8, examples });
  });

  test("one that was restored after the shell's trap is not", () => {
    const starter = [...shellIgnoring('HUP USR2 PIPE'), 'env', '--default-signal=HUP'];
    expect(ignoredAfter([...starter, ...RUN])).toEqual(['USR2', 'PIPE']);
    expect(ignoredAfter(starter)).toEqual(['USR2', 'PIPE']);
  });

  test('under nohup, the command and procguard outlive a hang-up', async (context) => {
    const script = 'echo $$; read line; kill -HUP $$; exit 7';
    const child = start(context, 'nohup', [...RUN, 'sh', '-c', script]);
    await once(child.stdout, 'data');
    child.kill('SIGHUP');
    child.stdin.end('\n');
    expect(await finished(child)).toMatchObject({ code: 7, signal: null, stderr: '' });
  });

  test('an ignored SIGCHLD does not lose the exit status', async (context) => {
    const child = start(context, 'env', ['--ignore-signal=CHLD', ...RUN, 'sh', '-c', 'exit 7']);
    expect(await finished(child)).toMatchObject({ code: 7, stderr: '' });
  });
}
