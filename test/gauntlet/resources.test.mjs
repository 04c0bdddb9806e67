// A long-lived host must not pile up zombies, descriptors or threads.
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { need } from '../helpers/requirements.mjs';
import { expectNoGrowth } from './growth.mjs';
import { CLEAN_EXIT } from './guarded.mjs';
import { hostOf, scenarioCommand, startScenario } from './scenario.mjs';
import { shapes } from './shapes.mjs';
import { specimen } from './specimen.mjs';

function withDescriptorLimit(limit, [file, args]) {
  return ['/bin/sh', ['-c', `ulimit -n ${limit} && exec "$@"`, 'sh', file, ...args]];
}

describeMatrix(['tree', 'group'])('with containment %s', (containment, test) => {
  test('trees that end in every way leave no zombie or descriptor', async (context) => {
    const tree = specimen(context, 'deaf-child');
    const input = { command: tree.command, containment };
    const host = startScenario(
      context,
      input,
      async ({ procguard, command, containment, report, go, stay }) => {
        const start = (file, args, options) =>
          procguard.spawn(file, args, { containment, ...options });
        const closed = (child) =>
          new Promise((resolve) => child.on('error', () => {}).on('close', resolve));
        async function cycle() {
          const [stopped, released] = [start(...command), start('true', [])];
          stopped.stop({ gracePeriod: 1 });
          released.release();
          const failed = [
            start('/no/such/program', []),
            start('true', [], { cwd: '/no/such/place' }),
          ];
          await Promise.all([stopped, released, start('true', []), ...failed].map(closed));
        }
        stay();
        await cycle();
        const told = go();
        report({ warm: true });
        await told;
        for (let round = 0; round < 20; round++) await cycle();
        report({ done: true });
      },
    );
    await expectNoGrowth(host);
    expect(tree.alive).toBe(false);
  });

  test('11,000 open descriptors do not matter, and none free is a clean EMFILE', async (context) => {
    const allowed = spawnSync(...withDescriptorLimit(11_200, ['true', []])).status === 0;
    need(context, allowed, 'the descriptor limit is below 11,200');
    const scenario = async ({ procguard, require, containment, report, go, stay }) => {
      const { openSync, closeSync } = require('node:fs');
      const attempt = () =>
        new Promise((resolve) => {
          const child = procguard.spawn('sh', ['-c', 'exit 5'], { containment });
          let failure;
          child.on('error', (error) => {
            failure = error.code;
          });
          child.on('close', (code) => child.ended.then(() => resolve(failure ?? code)));
        });
      const held = Array.from({ length: 11_000 }, () => openSync('/dev/null'));
      stay();
      const crowded = await attempt();
      const told = go();
      report({ warm: true });
      await told;
      try {
        for (;;) held.push(openSync('/dev/null'));
      } catch {}
      // Freeing one at a time makes each call that needs a descriptor fail in turn.
      const outcomes = [];
      while (outcomes.length < 24) {
        outcomes.push(await attempt());
        closeSync(held.pop());
      }
      for (const descriptor of held.splice(11_000)) closeSync(descriptor);
      report({ done: { crowded, outcomes } });
    };
    const host = hostOf(
      context,
      withDescriptorLimit(11_200, scenarioCommand(scenario, { containment })),
    );
    const { crowded, outcomes } = await expectNoGrowth(host);
    expect([crowded, outcomes[0], outcomes.at(-1)]).toEqual([5, 'EMFILE', 5]);
    expect(new Set(outcomes)).toEqual(new Set(['EMFILE', 5]));
    expect(host.stderr).toBe('');
  });
});

if (process.platform === 'linux') {
  test('a host that is PID 1 inherits no zombie from guarded trees', async (context) => {
    needNamespace(context);
    const trees = shapes.map(({ name }) => specimen(context, name));
    const scenario = async ({ procguard, require, commands, report, go }) => {
      const options = { gracePeriod: 20, stdio: 'ignore' };
      const children = commands.map((command) => procguard.spawn(...command, options));
      await go();
      await Promise.all(children.map((child) => child.stop()));
      const list = () => require('node:fs').readdirSync('/proc').filter(Number);
      for (let round = 0; round < 2000 && list().length > 1; round++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      report({ left: list() });
    };
    const commands = trees.map(({ command }) => command);
    const host = hostOf(context, inNamespace(...scenarioCommand(scenario, { commands })));
    for (const tree of trees) await tree.ready();
    host.go();
    expect(await host.next('left')).toEqual(['1']);
    host.endInput();
    expect(await host.status).toEqual(CLEAN_EXIT);
  });
}
