import { checkIdentity, identify, sameProcess, signalProcess } from 'procguard';
import { expect, test } from 'vitest';
import { denying } from './sandbox.mjs';
import { elsewhere, isolated, onLinux } from './scenario.mjs';

async function tour({ spawn, identify, checkIdentity, waitForExit, descendants, until, ...api }) {
  const child = spawn('sh', ['-c', 'setsid sleep 60 & wait']);
  const identity = JSON.parse(JSON.stringify(identify(child.pid)));
  const names = async (listing) => (await listing).map(({ name }) => name).join();
  await until(async () => (await names(descendants(child.pid))) === 'sleep');
  const before = [checkIdentity(identity), api.sameProcess(identity, identify(child.pid))];
  const tree = await names(child.tree());
  const exited = waitForExit(identity);
  const { stopped, ...report } = await child.stop();
  const after = [await exited, checkIdentity(identity)];
  const { childLists, limits } = api.capabilities();
  const hidesBoot = limits.some((limit) => limit.startsWith('The id of the boot is hidden'));
  return { before, tree, stopped: stopped.length, report, after, childLists, hidesBoot };
}

onLinux('in a sandbox', () => {
  test.for([
    ['/timens_offsets', true],
    ['/boot_id', true],
    ['/children', false],
  ])('every call works without %s', async ([ending, childLists], context) => {
    expect(await isolated(context, tour, { via: denying(ending) })).toEqual({
      before: ['same', true],
      tree: 'sh,sleep',
      stopped: 2,
      report: { survivors: [], forced: false },
      after: [true, 'gone'],
      childLists,
      hidesBoot: ending === '/boot_id',
    });
  });

  test('children are found when only their own parent has its list denied', async (context) => {
    const listBelowInit = async ({ descendants }) => (await descendants(1)).map(({ pid }) => pid);
    const found = await isolated(context, listBelowInit, { via: denying('/task/1/children') });
    expect(found).toHaveLength(1);
  });

  test('without the boot id, a live process is unknown across its edge, both ways', async () => {
    const outside = identify(process.pid);
    const look = ({ input, checkIdentity, identify }) => [
      checkIdentity(input),
      identify(input.pid),
    ];
    const via = denying('/boot_id');
    const [seenFromInside, inside] = await elsewhere(look, { via, input: outside });
    const [seenFromAnother] = await elsewhere(look, { via, input: inside });
    expect([seenFromInside, seenFromAnother, checkIdentity(inside)]).toEqual(
      Array(3).fill('unknown'),
    );
    expect(signalProcess(inside, 'SIGWINCH')).toBe('unknown');
    expect(sameProcess(inside, outside)).toBe(false);
    // The one spelling for which the first release does not answer 'different', and prune.
    expect(inside.scope).toBe('unknown');
  });

  test("without the boot id, a Worker can check its main thread's identities", async () => {
    const askWorker = async ({ identify, once }) => {
      const { Worker } = process.getBuiltinModule('node:worker_threads');
      const source = `
        const { parentPort, workerData } = require('node:worker_threads');
        parentPort.postMessage(require('procguard').checkIdentity(workerData));`;
      const options = { eval: true, execArgv: [], workerData: identify(process.pid) };
      return (await once(new Worker(source, options), 'message'))[0];
    };
    expect(await elsewhere(askWorker, { via: denying('/boot_id') })).toBe('same');
  });
});
