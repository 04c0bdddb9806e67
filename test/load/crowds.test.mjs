// Hosts with very many members, trees, commands or Workers.
import { setTimeout as delay } from 'node:timers/promises';
import { run } from 'procguard';
import { expect, test } from 'vitest';
import { expectNoGrowth } from '../gauntlet/growth.mjs';
import { killedBy, spawnShape } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { until } from '../helpers/processes.mjs';
import { sized } from '../helpers/tiers.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { block } from '../run/blocking.mjs';

onLinux('a keeper', () => {
  test('stops a thousand members', async (context) => {
    const { tree, child } = await spawnShape(context, 'wide', {
      parameter: 1000,
      gracePeriod: FOREVER,
    });
    const report = await child.stop();
    expect(report).toMatchObject({ forced: false, survivors: [] });
    expect(report.stopped).toHaveLength(1001);
    expect(tree.alive).toBe(false);
  });
});

test('hundreds of groups are all killed on a signal', async (context) => {
  const tree = specimen(context, 'deaf');
  const host = startScenario(
    context,
    { command: tree.command },
    ({ procguard, command, report }) => {
      for (let count = 0; count < 300; count++) {
        procguard.spawn(...command, { containment: 'group', stdio: 'ignore' });
      }
      report({ listed: procguard.reaper.list().length });
    },
  );
  expect(await host.next('listed')).toBe(300);
  await tree.ready(300);
  host.kill('SIGTERM');
  expect(await host.status).toEqual(killedBy('SIGTERM'));
  await tree.gone();
});

test('many fast commands are exact to the byte while the event loop stalls', async () => {
  const total = sized(200, 2000);
  const stalling = setInterval(block, 20, 30);
  const lane = async (first) => {
    for (let count = first; count < total; count += 40) {
      const { stdout } = await run('seq', [String(count)], {
        containment: count % 3 ? 'tree' : 'group',
      });
      const expected = Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');
      expect(stdout === expected, `seq ${count}`).toBe(true);
    }
  };
  await Promise.all(Array.from({ length: 40 }, (_, first) => lane(first))).finally(() =>
    clearInterval(stalling),
  );
});

test.for(['spawn', 'run', 'wrap'])(
  'a host killed in the middle of %s leaves nothing',
  async (how, context) => {
    const tree = specimen(context, 'deaf');
    // Whatever the host starts inherits this pipe, so that it shows a process caught before exec too.
    const scenario = ({ procguard, require, how, command, report }) => {
      const options = { gracePeriod: 0, stdio: ['ignore', 'ignore', 'inherit'] };
      const wrapped = procguard.wrap(...command, { gracePeriod: 0 });
      const start = {
        spawn: () => procguard.spawn(...command, options),
        run: () => procguard.run(...command, options),
        wrap: () => require('node:child_process').spawn(wrapped.command, wrapped.args, options),
      }[how];
      start();
      report({ spawning: true });
      for (let count = 0; count < 150; count++) start();
    };
    for (let round = 0; round < 8; round += sized(4, 1)) {
      const host = startScenario(context, { how, command: tree.command }, scenario);
      await host.next('spawning');
      await delay(round);
      host.kill('SIGKILL');
      expect(await host.status).toEqual(killedBy('SIGKILL'));
      await until(() => host.closed, "nothing holds the host's stderr");
      await tree.gone();
    }
  },
);

test.for(['tree', 'group'])(
  'many terminated Workers leave no survivor, zombie or descriptor of a %s',
  async (containment, context) => {
    const tree = specimen(context, 'deaf-child');
    const input = {
      call: [...tree.command, { containment, gracePeriod: 0 }],
      rounds: sized(6, 50),
    };
    const host = startScenario(
      context,
      input,
      async ({ require, call, rounds, once, report, go, stay }) => {
        const { Worker } = require('node:worker_threads');
        // Some Workers are terminated while idle, and some in the middle of spawning.
        const source = `
        const { parentPort, workerData: { path, call, count } } = require('node:worker_threads');
        const { spawn } = require(path);
        spawn(...call);
        parentPort.postMessage('spawned');
        for (let more = 0; more < count; more++) spawn(...call);`;
        async function cycle(count) {
          const workerData = { path: require.resolve('procguard'), call, count };
          const worker = new Worker(source, { eval: true, workerData });
          await once(worker, 'message');
          await worker.terminate();
        }
        stay();
        await cycle(0);
        const told = go();
        report({ warm: true });
        await told;
        for (let round = 0; round < rounds; round++) await cycle((round % 2) * 5);
        report({ done: true });
      },
    );
    await expectNoGrowth(host);
    await tree.gone();
  },
);
