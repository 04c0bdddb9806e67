import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import treeKill, { sync } from 'procguard/tree-kill';
import { expect, test } from 'vitest';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';
import { start, stateOf } from '../identity/specimens.mjs';

const require = createRequire(import.meta.url);
const kill = promisify(treeKill);

test('is one function, to require and to import', () => {
  expect(require('procguard/tree-kill')).toBe(treeKill);
  expect(treeKill.sync).toBe(sync);
});

test('has types for both', () => {
  const files = ['cts', 'mts'].map((type) =>
    fileURLToPath(new URL(`tree-kill-usage.${type}`, import.meta.url)),
  );
  const flags = '--ignoreConfig --noEmit --strict --module node16 --lib es5'.split(' ');
  const args = [require.resolve('typescript/bin/tsc'), ...flags, ...files];
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('');
});

onLinux('procguard/tree-kill', () => {
  test.for([
    ['a pid', (pid) => treeKill(pid), 'SIGTERM'],
    ['a callback', (pid) => kill(pid), 'SIGTERM'],
    ['an undefined signal', (pid) => kill(pid, undefined), 'SIGTERM'],
    ['a signal name', (pid) => kill(pid, 'SIGKILL'), 'SIGKILL'],
    ['a signal number', (pid) => treeKill(pid, 1), 'SIGHUP'],
    ['a numeric string', (pid) => kill(` ${pid}\r\n`), 'SIGTERM'],
    ['the synchronous form', (pid) => sync(pid, 'SIGINT'), 'SIGINT'],
  ])('takes %s', async ([, call, ending], context) => {
    const bystander = await start(context);
    const { pid, others, exited } = await start(context, ['chain', 5]);
    await call(pid);
    expect(await exited).toBe(ending);
    await untilGone(...others);
    expect(isAlive(bystander.pid)).toBe(true);
  });

  test('sends only the signal that it is given', async (context) => {
    const { pid, others } = await start(context, ['fan', 2]);
    const states = () => [pid, ...others].map(stateOf).join('');
    sync(pid, 'SIGSTOP');
    await until(() => states() === 'TTT');
    sync(pid, 'SIGWINCH');
    expect(states()).toBe('TTT');
    sync(pid, 'SIGCONT');
    expect(states()).not.toContain('T');
  });

  test('ignores a missing process, and calls back later', async () => {
    const calls = [];
    treeKill(2 ** 31 - 1, 0, (...args) => calls.push(args));
    expect(calls).toEqual([]);
    await until(() => calls.length);
    expect(calls).toEqual([[]]);
  });

  test('refuses what is no pid, pids below 2, the caller and its ancestors', async (context) => {
    const result = await isolated(
      context,
      async ({ treeKill, codeOf }) => {
        const pids = [undefined, '12abc', 0, -1, '-1', 2.5, 1, process.pid, process.ppid];
        const viaCallback = (pid) => new Promise((done) => treeKill(pid, ({ code }) => done(code)));
        return {
          thrown: await Promise.all(pids.map((pid) => codeOf(() => treeKill(pid)))),
          passed: await Promise.all(pids.map(viaCallback)),
        };
      },
      { via: [...shell('"$@"; exit $?'), ...shell('"$@"; exit $?')] },
    );
    const codes = [
      ...Array(2).fill('ERR_INVALID_ARG_TYPE'),
      ...Array(4).fill('ERR_OUT_OF_RANGE'),
      ...Array(3).fill('ERR_PROCGUARD_PROTECTED'),
    ];
    expect(result).toEqual({ thrown: codes, passed: codes });
  });
});
