// The daemons of a command that succeeds are kept: they run on, and are still guarded.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reaper, run, runSync } from 'procguard';
import { spawn as spawnOnTerminal } from 'procguard/pty';
import { afterEach, describe, expect, test } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { elsewhere, onLinux } from '../identity/scenario.mjs';
import { LEAVES, leave, pidsIn, placeFor } from './fixtures.mjs';

const ALL = Object.values(LEAVES).join('\n');
// It says that it is being stopped, and ends when it is told to.
const SLOW_JOB = `trap 'echo once >>asked' TERM HUP; mkfifo go; echo $$ >slow.pid
  until read line <go; do :; done`;
const POLITE = `sleep 600 & echo $! >its.pid
  trap 'echo once >>heard; exit' TERM; : >listens; wait`;

/** Resolves once the leftovers' stop is under way, with a daemon kept from it. */
async function whileStoppingTheRest(cwd, options) {
  writeFileSync(join(cwd, 'slow'), SLOW_JOB);
  writeFileSync(join(cwd, 'polite'), POLITE);
  const line = `${leave('daemon', 'setsid sh', 'sh polite', '</dev/null >&- 2>&-')}
    sh slow & until [ -s slow.pid ] && [ -e listens ]; do sleep 0.01; done`;
  const running = run(line, { ...options, shell: true, cwd, gracePeriod: FOREVER });
  await until(() => existsSync(join(cwd, 'asked')));
  return { running, guard: await running.started };
}

afterEach(() => reaper.stopAll({ gracePeriod: 0 }));

onLinux('by default', () => {
  test.for([run, runSync])('%o keeps a daemon, and stops the rest', async (call, context) => {
    const { cwd, pidOf } = placeFor(context);
    const { ok, stdout, cleanup, guard } = await call(`${ALL}; echo done`, { shell: true, cwd });
    const [job, daemon, piped, shared] = Object.keys(LEAVES).map(pidOf);
    expect([ok, stdout]).toEqual([true, 'done\n']);
    expect([cleanup.stopped, cleanup.kept, cleanup.spared].map(pidsIn)).toEqual([
      [job, piped],
      [daemon],
      [shared],
    ]);
    expect(reaper.list()).toEqual([guard]);
    expect(pidsIn((await guard.stop()).stopped)).toContain(daemon);
    expect([daemon, shared].map(isAlive)).toEqual([false, true]);
  });

  test('a server is kept although it has the pipes, and may go on writing', async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const server = `const fs = require('fs');
      require('net').createServer().listen('socket', () => fs.writeFileSync('up', ''));
      process.on('SIGUSR2', () => { console.log('x'.repeat(1 << 20)); process.stdout.end(() => fs.writeFileSync('wrote', '')); });`;
    writeFileSync(join(cwd, 'server.cjs'), server);
    const line = `${leave('server', 'setsid sh', `"${process.execPath}" server.cjs`)}
      until [ -e up ]; do sleep 0.01; done`;
    const { ok, cleanup } = await run(line, { shell: true, cwd });
    expect([ok, pidsIn(cleanup.kept)]).toEqual([true, [pidOf('server')]]);
    process.kill(pidOf('server'), 'SIGUSR2');
    await until(() => existsSync(join(cwd, 'wrote')));
  });

  test('a worker that has only been taken into another session is no daemon', async (context) => {
    const { cwd } = placeFor(context);
    writeFileSync(
      join(cwd, 'parent'),
      `${leave('worker', 'sh', 'sleep 600', '</dev/null >&- 2>&-')}; wait`,
    );
    const line = 'setsid sh parent & until [ -s worker.pid ]; do sleep 0.01; done';
    const { cleanup, guard } = await run(line, { shell: true, cwd });
    expect([cleanup.kept, guard, cleanup.stopped.length]).toEqual([undefined, undefined, 2]);
  });

  test.for([
    ['fails', 'exit 1', {}],
    ['is killed', 'kill -KILL $$', {}],
    ['exits with 0 when it times out', 'trap exit TERM; sleep 600 & wait', { timeout: ONCE_READY }],
    ["is told 'stop'", ':', { leftovers: 'stop' }],
    [
      'leaves work that times out',
      '(while :; do echo; sleep 0.01; done) &',
      { timeout: ONCE_READY },
    ],
  ])('the daemon of a command that %s ends', async ([, ending, options], context) => {
    const { cwd, pidOf } = placeFor(context);
    const line = `${LEAVES.daemon}\n${ending}`;
    const { cleanup, guard } = await run(line, { ...options, shell: true, cwd });
    expect([cleanup.kept, guard, isAlive(pidOf('daemon'))]).toEqual([undefined, undefined, false]);
  });

  test("the call's timeouts end with its result, and the guard with the daemon", async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const limits = { timeout: ONCE_READY, idleTimeout: ONCE_READY };
    const { guard } = await run(LEAVES.daemon, { ...limits, gracePeriod: 0, shell: true, cwd });
    await run('sleep', [String(ONCE_READY / 1000 + 1.2)]);
    expect(isAlive(pidOf('daemon'))).toBe(true);
    process.kill(pidOf('daemon'));
    expect(await guard.ended).toEqual({ stopped: [], survivors: [], forced: false });
  });

  test.for(['parents-first', 'together'])(
    'a stop (%s) during that of the rest asks the daemon at once, and nobody twice',
    async (stopOrder, context) => {
      const { cwd, pidOf } = placeFor(context);
      const { running, guard } = await whileStoppingTheRest(cwd);
      const stopping = guard.stop({ stopOrder });
      await untilGone(pidOf('daemon'));
      writeFileSync(join(cwd, 'go'), '\n');
      const { cleanup } = await running;
      expect(await stopping).toEqual(cleanup);
      expect(cleanup).toMatchObject({ forced: false, survivors: [] });
      expect(pidsIn(cleanup.stopped)).toEqual(
        expect.arrayContaining(['slow', 'daemon'].map(pidOf)),
      );
      const heard = ['heard', 'asked'].map((file) => readFileSync(join(cwd, file), 'utf8'));
      expect([cleanup.kept, heard]).toEqual([undefined, ['once\n', 'once\n']]);
    },
  );

  test('a release during the stop of the rest lets the daemon go', async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const { running, guard } = await whileStoppingTheRest(cwd);
    guard.release();
    writeFileSync(join(cwd, 'go'), '\n');
    await Promise.all([running, guard.ended]);
    expect(['slow', 'daemon', 'its'].map(pidOf).map(isAlive)).toEqual([false, true, true]);
  });

  test("a stop right after a terminal's hang-up asks what ignores that", async (context) => {
    const { cwd, pidOf } = placeFor(context);
    writeFileSync(join(cwd, 'polite'), POLITE);
    const line = `${leave('job', 'nohup sh', 'sh polite', '>/dev/null 2>&1')}; wait`;
    const terminal = spawnOnTerminal('sh', ['-c', line], { cwd, gracePeriod: FOREVER });
    await until(() => existsSync(join(cwd, 'listens')));
    terminal.kill();
    expect(await terminal.stop()).toMatchObject({ forced: false, survivors: [] });
    expect([readFileSync(join(cwd, 'heard'), 'utf8'), isAlive(pidOf('job'))]).toEqual([
      'once\n',
      false,
    ]);
  });

  describe.for(['run', 'runSync'])('what %s has kept', (call) => {
    const scenario = async ({ procguard, report, stay, call, line, cwd, stays }) => {
      const { cleanup } = await procguard[call](line, { shell: true, cwd });
      report({ kept: cleanup.kept.length });
      if (stays) stay();
    };

    test.for([false, true])(
      'holds no host open, and ends with it (killed: %s)',
      async (stays, context) => {
        const { cwd, pidOf } = placeFor(context);
        const host = startScenario(context, { call, line: LEAVES.daemon, cwd, stays }, scenario);
        expect(await host.next('kept')).toBe(1);
        if (stays) host.kill('SIGKILL');
        await host.status;
        await untilGone(pidOf('daemon'));
      },
    );
  });

  test('a keeper that is killed takes the kept along, and not the shared', async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const scenario = async ({ run, childrenOf, input: { line, cwd } }) => {
      const { guard } = await run(line, { shell: true, cwd });
      process.kill(childrenOf(process.pid)[0], 'SIGKILL');
      return (await guard.ended).unverified;
    };
    const input = { line: `${LEAVES.daemon}\n${LEAVES.shared}`, cwd };
    expect(await elsewhere(scenario, { input })).toMatch(/keeper was killed/);
    expect(['daemon', 'shared'].map(pidOf).map(isAlive)).toEqual([false, true]);
  });

  test('the same holds where the keeper is no subreaper', async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const scenario = async ({ run, input: { line, cwd } }) =>
      (await run(line, { shell: true, cwd })).cleanup;
    const how = { input: { line: ALL, cwd }, env: { PROCGUARD_DISABLE: 'subreaper' } };
    const { kept, spared } = await elsewhere(scenario, how);
    expect([kept, spared].map(pidsIn)).toEqual([[pidOf('daemon')], [pidOf('shared')]]);
    await untilGone(pidOf('daemon'));
  });
});
