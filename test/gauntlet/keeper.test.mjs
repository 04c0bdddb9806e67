import { spawn as plainSpawn } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import { addonAlone } from '../helpers/binaries.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { killedBy, spawnShape } from './guarded.mjs';
import { commandLineOf, groupOf, isStopped, stateOf } from './inspect.mjs';
import { startScenario } from './scenario.mjs';
import { specimen } from './specimen.mjs';

describe('when the keeper is killed', () => {
  test.for(['lone', 'deaf-child', 'own-group', 'own-session', 'leader-gone', 'respawner'])(
    'the host ends %s, and says that it may have missed members',
    async (shape, context) => {
      const { tree, child } = await spawnShape(context, shape, { gracePeriod: 20 });
      const closed = child.exitCode === null && new Promise((resolve) => child.on('exit', resolve));
      process.kill(tree.parent, 'SIGKILL');
      expect(await child.ended).toMatchObject({
        survivors: [],
        unverified: expect.stringMatching(/keeper/),
      });
      expect(tree.alive).toBe(false);
      expect(child.containment).toBe('walk');
      await closed;
    },
  );

  test('in the middle of a stop, the stop still completes', async (context) => {
    const { tree, child } = await spawnShape(context, 'witness', { gracePeriod: FOREVER });
    const stopping = child.stop();
    await tree.logged('signal');
    process.kill(tree.parent, 'SIGKILL');
    expect(await stopping).toMatchObject({ survivors: [] });
    expect(tree.alive).toBe(false);
  });

  test('after a release, the tree is left alone', async (context) => {
    const { tree, child } = await spawnShape(context, 'lone');
    child.release();
    process.kill(tree.parent, 'SIGKILL');
    await untilGone(tree.parent);
    await delay(200);
    expect(tree.alive).toBe(true);
  });
});

describe('when the keeper is stopped', () => {
  test.for([
    ['stop()', (child) => child.stop(), 'SIGTERM'],
    ["kill('SIGKILL')", (child) => child.kill('SIGKILL'), 'SIGKILL'],
    ['signalTree()', (child) => child.signalTree('SIGUSR2'), 'SIGUSR2'],
  ])('%s still works', async ([, act, signal], context) => {
    const { tree, child } = await spawnShape(context, 'own-session', { gracePeriod: FOREVER });
    process.kill(tree.parent, 'SIGSTOP');
    await until(() => isStopped(tree.parent));
    act(child);
    await tree.gone();
    expect(await child.exited).toEqual(killedBy(signal));
  });
});

describe('a keeper', () => {
  test("is outside the host's group and the child's, and does not show the command", async (context) => {
    const { tree, child } = await spawnShape(context, 'lone');
    expect([groupOf(process.pid), groupOf(child.pid)]).not.toContain(groupOf(tree.parent));
    expect(commandLineOf(tree.parent)).toContain('procguard');
    expect(commandLineOf(tree.parent)).not.toMatch(/shape|lone/);
    await child.stop();
    await untilGone(tree.parent);
  });

  test('does not hold a pipe open after the child has closed it', async (context) => {
    const tree = specimen(context, 'lone');
    const script = 'exec "$@" <&- >&- 2>&- 3>&-';
    const child = spawn('sh', ['-c', script, 'sh', ...tree.command.flat()], {
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    await Promise.all(child.stdio.slice(1).map((stream) => stream.toArray()));
    await tree.ready();
    expect(tree.alive).toBe(true);
    await child.stop();
  });

  if (process.platform === 'linux') {
    const targetsOf = (pid) =>
      readdirSync(`/proc/${pid}/fd`).map((name) => readlinkSync(`/proc/${pid}/fd/${name}`));

    test('shares no descriptor and no directory with the child or the host', async (context) => {
      const cwd = scratchDirectory(context);
      const stdio = ['pipe', 'inherit', 'pipe', 'pipe', 'ipc'];
      const { tree, child } = await spawnShape(context, 'lone', { cwd, stdio });
      const named = (pid) =>
        targetsOf(pid).filter((to) => !/^anon_inode|^\/dev\/null|^pidfd/.test(to));
      await until(() => stateOf(tree.parent) === 'S');
      const childHas = named(child.pid);
      expect(named(tree.parent).filter((target) => childHas.includes(target))).toEqual([]);
      const reference = specimen(context, 'lone');
      plainSpawn(...reference.command, { stdio });
      await reference.ready();
      const numbersOf = (pid) => readdirSync(`/proc/${pid}/fd`);
      expect(numbersOf(child.pid)).toEqual(numbersOf(reference.leader));
      expect(readlinkSync(`/proc/${child.pid}/cwd`)).toBe(cwd);
      expect(readlinkSync(`/proc/${tree.parent}/cwd`)).toBe('/');
      await child.stop();
    });

    test('survives every signal but SIGKILL, also those that libc reserves', async (context) => {
      const { tree, child } = await spawnShape(context, 'lone');
      for (let signal = 1; signal <= 64; signal++) {
        if (signal !== constants.signals.SIGKILL) process.kill(tree.parent, signal);
      }
      const { stopped, ...rest } = await child.stop();
      expect(stopped.map(({ pid }) => pid)).toEqual([child.pid]);
      expect(rest).toEqual({ survivors: [], forced: false });
    });

    test.for(['daemon', 'leader-gone'])('never wakes while %s is idle', async (shape, context) => {
      const { tree, child } = await spawnShape(context, shape);
      if (shape === 'leader-gone') await child.exited;
      const switches = () =>
        readFileSync(`/proc/${tree.parent}/status`, 'utf8').match(/^\w*voluntary_ctxt.*/gm);
      await until(() => stateOf(tree.parent) === 'S');
      const before = switches();
      await delay(1100);
      expect(switches()).toEqual(before);
      await child.stop();
    });

    test("is not subject to the child's environment", async (context) => {
      const env = { LD_PRELOAD: '/no/such/library.so', SECRET_OF_THE_CHILD: '1' };
      const { tree, child } = await spawnShape(context, 'lone', { env });
      expect(readFileSync(`/proc/${child.pid}/environ`, 'utf8')).toContain('LD_PRELOAD');
      expect(readFileSync(`/proc/${tree.parent}/environ`, 'utf8')).not.toMatch(/LD_PRELOAD|SECRET/);
      await child.stop();
    });
  }
});

describe('where there is no keeper', () => {
  function startWithoutKeeper(context, input, scenario) {
    return startScenario(context, input, scenario, {
      env: { PROCGUARD_BINARIES: addonAlone(context) },
    });
  }

  test("spawn falls back to 'group', with one warning", async (context) => {
    const tree = specimen(context, 'deaf-child');
    const host = startWithoutKeeper(
      context,
      { command: tree.command },
      ({ procguard, command, report }) => {
        const children = [0, 1].map(() => procguard.spawn(...command, { stdio: 'ignore' }));
        setImmediate(report, { containments: children.map((child) => child.containment) });
      },
    );
    expect(await host.next('containments')).toEqual(['group', 'group']);
    await tree.ready(2);
    await until(() => host.stderr.includes('ProcguardWarning'));
    host.kill('SIGTERM');
    await tree.gone();
    expect(host.stderr.match(/ProcguardWarning/g)).toHaveLength(1);
  });

  test("an explicit 'tree' fails, and so does wrap", async (context) => {
    const host = startWithoutKeeper(context, {}, async ({ procguard, report, once }) => {
      const attempts = [
        () => once(procguard.spawn('true', [], { containment: 'tree' }), 'spawn'),
        () => procguard.wrap('true'),
      ];
      const results = await Promise.allSettled(attempts.map(async (attempt) => attempt()));
      report({ codes: results.map(({ reason }) => reason?.code) });
    });
    expect(await host.next('codes')).toEqual(Array(2).fill('ERR_PROCGUARD_UNAVAILABLE'));
  });
});
