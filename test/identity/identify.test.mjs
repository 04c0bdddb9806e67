import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  checkIdentity,
  findProcesses,
  identify,
  processInfo,
  sameProcess,
  signalProcess,
  waitForExit,
} from 'procguard';
import { expect, test } from 'vitest';
import { isAlive, until } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { elsewhere, isolated, onLinux } from './scenario.mjs';
import { compile, pidsOf, specimenProgram, start, stateOf } from './specimens.mjs';

function install(directory, name) {
  mkdirSync(directory, { recursive: true });
  copyFileSync(specimenProgram(), join(directory, name));
  return join(directory, name);
}

const examine = async ({ checkIdentity, identify, processInfo, input }) => ({
  status: checkIdentity(input),
  identity: identify(input.pid),
  startedAt: (await processInfo(input.pid)).startedAt,
});

onLinux('a live identity', () => {
  test('is the same until the process ends', async (context) => {
    const { pid, end } = await start(context);
    const identity = identify(pid);
    expect(identity).toEqual({
      pid,
      executable: specimenProgram(),
      startMarker: expect.any(String),
      scope: expect.any(String),
      image: expect.any(String),
    });
    expect(checkIdentity(identity)).toBe('same');
    expect(checkIdentity({ ...identity, executable: '/other/specimen' })).toBe('different');
    expect(checkIdentity({ ...identity, startMarker: 'other' })).toBe('different');
    await end();
    expect(checkIdentity(identity)).toBe('gone');
    expect(identify(pid)).toBeUndefined();
  });

  test.for(['', 'pidfd', 'pidfd-id'])(
    'travels as JSON to and from a process without %j',
    async (disabled, context) => {
      const input = identify((await start(context)).pid);
      const there = await elsewhere(examine, { input, env: { PROCGUARD_DISABLE: disabled } });
      expect(there.status).toBe('same');
      expect(checkIdentity(there.identity)).toBe('same');
      expect(sameProcess(input, there.identity)).toBe(true);
      if (disabled) expect(there.identity.startMarker).toMatch(/^\d+$/);
    },
  );

  test('holds when the clock, time zone and locale change', async (context) => {
    const input = identify((await start(context)).pid);
    const shift = compile('cc', ['test/identity/fixtures/shift-clock.c'], ['-shared', '-fPIC']);
    const LD_PRELOAD = `${process.env.LD_PRELOAD ?? ''} ${shift}`;
    const env = { LD_PRELOAD, TZ: 'Pacific/Chatham', LC_ALL: 'tr_TR.UTF-8' };
    const there = await elsewhere(examine, { input, env });
    expect(there).toMatchObject({ status: 'same', identity: input });
    const { startedAt } = await processInfo(input.pid);
    expect((there.startedAt - startedAt) / 3_600_000).toBeCloseTo(24, 2);
  });

  test('holds in a time namespace', async (context) => {
    const via = ['unshare', ...(process.getuid() ? ['-Ur'] : []), '-Tf', '--boottime=86400'];
    const available = spawnSync(via[0], [...via.slice(1), 'true']).status === 0;
    need(context, available, 'time namespaces cannot be created here');
    const { pid } = await start(context);
    const input = identify(pid, { followExec: true });
    const there = await elsewhere(
      async ({ checkIdentity, processInfo, input }) => ({
        status: checkIdentity(input),
        startedAt: (await processInfo(input.pid)).startedAt,
      }),
      { input, via, env: { PROCGUARD_DISABLE: 'pidfd' } },
    );
    expect(there.status).toBe('same');
    expect(Math.abs(there.startedAt - (await processInfo(pid)).startedAt)).toBeLessThan(1000);
  });

  test('of another boot or pid namespace is never signalled', async (context) => {
    const { pid, exited, end } = await start(context);
    const local = identify(pid, { followExec: true });
    const container = await isolated(context, ({ identify }) => identify(process.pid).scope);
    const earlierBoot = local.scope.replace(/^[^/]+/, '00000000-0000-4000-8000-000000000000');
    for (const [scope, status] of [
      [container, 'unknown'],
      [earlierBoot, 'different'],
    ]) {
      expect(checkIdentity({ ...local, scope })).toBe(status);
      expect(signalProcess({ ...local, scope }, 'SIGKILL')).toBe(status);
    }
    expect(signalProcess({ ...local, scope: 'unknown' }, 'SIGKILL')).toBe('unknown');
    await end();
    expect(await exited).toBe(0);
  });

  test('is not taken to have ended in a pid namespace that cannot see it', async (context) => {
    const look = async ({ input, stopProcess, waitForExit, codeOf }) => [
      (await stopProcess(input)).survivors.length,
      await codeOf(() => waitForExit(input)),
    ];
    const input = identify((await start(context)).pid);
    expect(await isolated(context, look, { input })).toEqual([1, 'ERR_PROCGUARD_UNREADABLE']);
  });

  test.for([
    ['deleted', (file) => rmSync(file), true],
    ['replaced', (file) => renameSync(install(`${file}-new`, 'app'), file), true],
    ['renamed', (file) => renameSync(file, `${file}-v1.bak`), false],
    [
      'renamed, then deleted',
      (file) => {
        renameSync(file, `${file}~`);
        rmSync(`${file}~`);
      },
      false,
    ],
  ])('holds when the binary is %s', async ([, upgrade, foundByPath], context) => {
    const file = install(scratchDirectory(context), 'app');
    const { pid, exited } = await start(context, ['plain'], { file });
    const before = identify(pid);
    upgrade(file);
    const after = identify(pid);
    expect(after.executable).not.toBe(file);
    expect(sameProcess(before, after)).toBe(true);
    expect(checkIdentity(before)).toBe('same');
    expect(pidsOf(await findProcesses({ executable: file }))).toEqual(foundByPath ? [pid] : []);
    expect(signalProcess(before, 'SIGTERM')).toBe('sent');
    expect(await exited).toBe('SIGTERM');
  });

  test.for([
    ['the same name in another directory', 'other', 'app'],
    ['a file that is really named "app (deleted)"', '.', 'app (deleted)'],
  ])('ends with an exec of %s, unless it follows execs', async ([, folder, name], context) => {
    const directory = scratchDirectory(context);
    const file = install(directory, 'app');
    const next = install(join(directory, folder), name);
    const { pid, exec } = await start(context, ['exec', next, 'plain'], { file });
    const [strict, following] = [identify(pid), identify(pid, { followExec: true })];
    await exec();
    expect(checkIdentity(strict)).toBe('different');
    expect(signalProcess(strict, 'SIGKILL')).toBe('different');
    expect(await waitForExit(strict, { timeout: 0 })).toBe(false);
    expect(checkIdentity(following)).toBe('same');
    expect(await findProcesses({ executable: file })).toEqual([]);
  });

  test('is gone once the process is a zombie', async (context) => {
    const [pid] = (await start(context, ['fan', 1])).others;
    const identity = identify(pid);
    expect(signalProcess(identity, 'SIGKILL')).toBe('sent');
    await until(() => stateOf(pid) === 'Z');
    expect(checkIdentity(identity)).toBe('gone');
    expect(signalProcess(identity, 0)).toBe('gone');
    expect(identify(pid)).toBeUndefined();
    expect(await waitForExit(identity)).toBe(true);
  });

  test('lasts while any thread lives, and a thread has none', async (context) => {
    const { pid } = await start(context, ['first-thread-ends']);
    await until(() => stateOf(pid) === 'Z');
    expect(isAlive(pid)).toBe(true);
    const identity = identify(pid);
    expect(identity.executable).toBe(specimenProgram());
    expect(await waitForExit(identity, { timeout: 30 })).toBe(false);
    expect((await processInfo(pid)).argv).toEqual([specimenProgram(), 'first-thread-ends']);
    const thread = readdirSync(`/proc/${pid}/task`)
      .map(Number)
      .find((id) => id !== pid);
    expect(identify(thread)).toBeUndefined();
    expect(await processInfo(thread)).toBeUndefined();
  });

  test('is never unknown or different while the process exits', async (context) => {
    const { others } = await start(context, ['fan', 100]);
    const seen = new Set();
    for (const identity of others.map((pid) => identify(pid))) {
      seen.add(checkIdentity(identity));
      signalProcess(identity, 'SIGKILL');
      for (let status; status !== 'gone'; seen.add(status)) status = checkIdentity(identity);
    }
    expect([...seen]).toEqual(['same', 'gone']);
  });
});
