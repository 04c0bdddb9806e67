// What the synchronous functions add to Node's.
import { execFileSync, execSync, reaper, spawnSync } from 'procguard';
import { describe, expect, test } from 'vitest';
import { FAMILY, runHost, startedBy, startHost } from '../helpers/hosts.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';

const LEFTOVER = 'sleep 600 >/dev/null 2>&1 & echo $!';
const calls = {
  spawnSync: `spawnSync('sh', ['-c', '${FAMILY}'], { stdio: 'inherit' })`,
  execSync: `execSync('${FAMILY}', { stdio: 'inherit' })`,
  execFileSync: `execFileSync('sh', ['-c', '${FAMILY}'], { stdio: 'inherit' })`,
};

describe.for(Object.entries(calls))('while the host is blocked in %s', ([, call]) => {
  test.for(['SIGKILL', 'SIGTERM'])('its %s ends the tree', async (signal, context) => {
    const host = startHost(context, `require('procguard').${call}`);
    const pids = await startedBy(host);
    expect(pids.map(isAlive)).toEqual([true, true]);
    process.kill(host.pid, signal);
    await untilGone(...pids);
    expect(await host.finished()).toMatchObject({ signal });
  });
});

test('a Worker that is terminated while it is blocked takes the tree with it', async (context) => {
  const script = JSON.stringify(`require('procguard').${calls.spawnSync}`);
  const host = startHost(
    context,
    `const worker = new worker_threads.Worker(${script}, { eval: true });
    process.stdin.once('data', () => worker.terminate().then(() => console.log('terminated')));`,
  );
  const pids = await startedBy(host);
  host.stdin.write('\n');
  await host.printed(/terminated/);
  await untilGone(...pids);
  expect(isAlive(host.pid)).toBe(true);
});

test('leftovers run on by default, still guarded', async () => {
  const pid = Number(execSync(LEFTOVER, { label: 'kept' }));
  expect(isAlive(pid)).toBe(true);
  const [guard] = reaper.list().filter(({ label }) => label === 'kept');
  expect((await guard.stop()).stopped).toMatchObject([{ pid }]);
  expect(isAlive(pid)).toBe(false);
});

test('leftovers do not keep the host alive, nor outlive it', async () => {
  const { status, stdout } = runHost(
    `process.stdout.write(require('procguard').execSync('${LEFTOVER}'))`,
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/^\d+\n$/) });
  await untilGone(Number(stdout));
});

test.for([LEFTOVER, 'sleep 600 & echo $!'])(
  "with leftovers: 'stop', %s is gone at the return",
  (line) => {
    const pid = Number(execFileSync('sh', ['-c', line], { leftovers: 'stop' }));
    expect([pid > 1, isAlive(pid)]).toEqual([true, false]);
  },
);

test('a limit ends the whole tree before the return, even one that ignores SIGTERM', () => {
  const script = 'trap "" TERM; setsid sleep 600 & echo $$ $!; wait';
  const { error, signal, stdout } = spawnSync('sh', ['-c', script], {
    maxBuffer: 1,
    gracePeriod: 50,
  });
  expect([error.code, signal]).toEqual(['ENOBUFS', 'SIGKILL']);
  expect(`${stdout}`.split(' ').map(Number).map(isAlive)).toEqual([false, false]);
});

test('execSync passes stderr on unless stdio is given, as Node’s does', () => {
  const play = (module) =>
    runHost(`const { execSync } = require('${module}');
      execSync('echo shown >&2');
      execSync('echo kept >&2', { stdio: 'pipe' });`);
  expect(play('procguard')).toEqual({ status: 0, stdout: '', stderr: 'shown\n' });
  expect(play('procguard')).toEqual(play('node:child_process'));
});

test('with no addon they fall back to Node’s, with one warning of their own, even when put in their place', () => {
  const { status, stdout, stderr } = runHost(
    `const { spawn, spawnSync, execSync } = require('procguard');
    const node = Object.assign(require('node:child_process'), { spawn, spawnSync, execSync });
    const failed = node.spawnSync('procguard-absent').error.code;
    const late = node.spawnSync('sleep', ['60'], { timeout: 20 }).error.code;
    console.log(node.execSync('cat', { input: 'in', encoding: 'utf8' }), failed, late);
    node.spawn('echo', ['started'], { stdio: 'inherit' });`,
    { flags: ['--no-addons'] },
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: 'in ENOENT ETIMEDOUT\nstarted\n' });
  expect(stderr.match(/PROCGUARD_\w+(?=\])/g)).toEqual([
    'PROCGUARD_FALLBACK',
    'PROCGUARD_FALLBACK',
  ]);
  expect(stderr).toMatch(/not guarded.*'group'/s);
});
