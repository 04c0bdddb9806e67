// Starts take turns in a pool, which lets four of those that stall pass every 100 ms.
import { setMaxListeners } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { reaper, run } from 'procguard';
import { afterEach, expect, test } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { stalledProgram } from './stalled-program.mjs';

const stallsLasting = (milliseconds) => 4 * Math.ceil(milliseconds / 100);

afterEach(() => expect(reaper.list()).toEqual([]));

/** Makes later starts wait at least so long, or until `clear` aborts all that have its `options`. */
async function holdQueue(context, milliseconds) {
  const { file, free } = await stalledProgram(context);
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const options = { signal: controller.signal, env: { PATH: process.env.PATH }, stdio: 'ignore' };
  const stalled = Array.from({ length: stallsLasting(milliseconds) }, () => run(file, [], options));
  function clear() {
    controller.abort();
    return Promise.all([free(), ...stalled]);
  }
  return { options, clear };
}

onLinux('behind starts that stall', () => {
  test('runs that are aborted while they wait to start never do', async (context) => {
    const directory = scratchDirectory(context);
    const { options, clear } = await holdQueue(context, ONCE_READY);
    const runs = ['a', 'b', 'c'].map((file) => run('touch', [join(directory, file)], options));
    await clear();
    for (const running of runs) {
      expect(await running.started).toBeUndefined();
      expect(await running).toMatchObject({ outcome: 'aborted', exitCode: null, signal: null });
    }
    expect(readdirSync(directory)).toEqual([]);
  });

  test('a command is not idle while it waits for its turn to start', async (context) => {
    const { clear } = await holdQueue(context, 400);
    const began = performance.now();
    const last = run('sleep', ['600'], { idleTimeout: 300 });
    await last.started;
    const waited = performance.now() - began;
    const { outcome, signal, durationMs } = await last;
    await clear();
    expect({ outcome, signal }).toEqual({ outcome: 'idle-timeout', signal: 'SIGTERM' });
    expect(durationMs).toBeGreaterThanOrEqual(Math.max(waited, 300));
  });

  test("a Worker's run that the main thread sees before its start gets its identity", async (context) => {
    const { file, free } = await stalledProgram(context);
    const input = { file, count: stallsLasting(ONCE_READY) };
    const host = startScenario(context, input, async ({ procguard, inWorker, once, report }) => {
      const worker = inWorker(async ({ procguard, parentPort, once, require, file, count }) => {
        const controller = new AbortController();
        require('node:events').setMaxListeners(0, controller.signal);
        const options = { signal: controller.signal, env: {}, stdio: 'ignore' };
        for (let n = 0; n < count; n++) procguard.run(file, [], options);
        const last = procguard.run('sleep', ['600'], { label: 'last' });
        parentPort.postMessage('queued');
        await once(parentPort, 'message');
        controller.abort();
        parentPort.postMessage((await last.started).identity.pid);
      });
      await once(worker, 'message');
      const guard = procguard.reaper.list().find(({ label }) => label === 'last');
      report({ early: guard.identity?.pid ?? null });
      worker.postMessage('seen');
      const [pid] = await once(worker, 'message');
      while (!guard.identity) await new Promise((resolve) => setTimeout(resolve, 5));
      const { stopped } = await guard.stop();
      report({ seen: { pid, late: guard.identity.pid, stopped } });
    });
    expect(await host.next('early')).toBe(null);
    await free();
    const { pid, late, stopped } = await host.next('seen');
    expect([late, stopped]).toEqual([pid, [{ pid, name: 'sleep' }]]);
  });
});
