import { getEventListeners, once } from 'node:events';
import { readdirSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { identify, signalGroup, waitForExit } from 'procguard';
import { expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { elsewhere, onLinux, shell } from '../identity/scenario.mjs';
import { projectRoot, start } from '../identity/specimens.mjs';

onLinux('waitForExit', () => {
  test('times out, and then sees the exit of a process that is no child', async (context) => {
    const { others, end } = await start(context, ['orphan']);
    const identity = identify(others[0]);
    expect(await waitForExit(identity, { timeout: 0 })).toBe(false);
    expect(await waitForExit(identity, { timeout: 20 })).toBe(false);
    const exit = waitForExit(identity);
    await end();
    expect(await exit).toBe(true);
    expect(await waitForExit(identity, { timeout: 0 })).toBe(true);
  });

  test('rejects with the reason of an abort, and leaves no listener', async (context) => {
    const identity = identify((await start(context)).pid);
    const controller = new AbortController();
    const { signal } = controller;
    await waitForExit(identity, { signal, timeout: 1 });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
    const waiting = waitForExit(identity, { signal });
    controller.abort();
    await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
    await expect(waitForExit(identity, { signal })).rejects.toBe(signal.reason);
  });

  test.for([{ timeout: -1 }, { timeout: '1' }, { signal: 'SIGTERM' }])('refuses %j', (options) =>
    expect(waitForExit(identify(process.pid), options)).rejects.toThrow('options.'),
  );

  test('sees the exit even if it began with no descriptor free', async () => {
    const exited = await elsewhere(
      async ({ launch, identify, waitForExit, fs, codeOf }) => {
        const { pid, end } = await launch();
        const identity = identify(pid);
        const hoard = [];
        const code = await codeOf(() => {
          for (;;) hoard.push(fs.openSync('/'));
        });
        const exit = waitForExit(identity);
        for (const descriptor of hoard) fs.closeSync(descriptor);
        await end();
        return [code, await exit];
      },
      { via: shell('ulimit -n 64 && exec "$@"') },
    );
    expect(exited).toEqual(['EMFILE', true]);
  });

  test('keeps a Worker alive, and ends with it', async (context) => {
    const identity = identify((await start(context)).pid);
    const source = `
      const { parentPort, workerData } = require('node:worker_threads');
      const { waitForExit, listProcesses } = require(${JSON.stringify(projectRoot)});
      waitForExit(workerData).then((exited) => parentPort.postMessage(exited));
      listProcesses({ details: true });
      parentPort.postMessage('waiting');`;
    const startWaiter = async () => {
      const worker = new Worker(source, { eval: true, workerData: identity });
      await once(worker, 'message');
      return worker;
    };
    const descriptors = () => readdirSync('/proc/self/fd').length;
    const waiter = await startWaiter();
    await (await startWaiter()).terminate();
    const before = descriptors();
    for (let round = 0; round < 5; round++) await (await startWaiter()).terminate();
    await until(() => descriptors() <= before);
    signalGroup(identity, 'SIGKILL');
    expect(await Promise.all([once(waiter, 'message'), once(waiter, 'exit')])).toEqual([
      [true],
      [0],
    ]);
  });
});
