// A host with many descriptors keeps its copies of the backstop elsewhere, and they work as before.
import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { need, needProgram } from '../helpers/requirements.mjs';
import { countShelved, hasShelf } from '../helpers/shelf.mjs';
import { expectUnharmed, killWithKeeper, numbersOf } from './guarded.mjs';
import { descriptorCountOf } from './inspect.mjs';
import { hostOf, scenarioCommand, startScenario } from './scenario.mjs';
import { specimen } from './specimen.mjs';

const needShelf = (context) => need(context, hasShelf, 'the shelf needs Linux 5.9');

async function holdInCrowdedHost({ procguard, require, command, options, go, report, stay }) {
  for (let count = 0; count < 100; count++) require('node:fs').openSync('/dev/null');
  const child = procguard.spawn(...command, { stdio: 'ignore', ...options });
  stay();
  report({ held: true });
  await go();
  child.release();
  report({ released: true });
}

const variants = [
  ['on the shelf', '', 2],
  ['with no shelf', 'shelf', 0],
];

if (process.platform === 'linux') {
  describe.for(variants)('a backstop %s', ([, disabled, shelved]) => {
    async function hostHolding(context, tree, options) {
      needShelf(context);
      const input = { command: tree.command, options };
      const env = { PROCGUARD_DISABLE: disabled };
      const host = startScenario(context, input, holdInCrowdedHost, { env });
      await Promise.all([host.next('held'), tree.ready()]);
      expect(countShelved(host.pid)).toBe(shelved);
      return host;
    }

    describe.for(['tree', 'group'])('with containment %s', (containment) => {
      test('ends the group once nobody holds it', async (context) => {
        const tree = specimen(context, 'deaf-child');
        await killWithKeeper(await hostHolding(context, tree, { containment }), tree);
        await tree.gone();
      });

      test('leaves a released tree alone', async (context) => {
        const tree = specimen(context, 'witness');
        const host = await hostHolding(context, tree, { containment });
        host.go();
        await host.next('released');
        expect(countShelved(host.pid)).toBe(0);
        await killWithKeeper(host, tree);
        await expectUnharmed(tree);
      });
    });

    test("waits for the host's rescue when the keeper alone is killed", async (context) => {
      const tree = specimen(context, 'own-session');
      const host = await hostHolding(context, tree);
      process.kill(tree.parent, 'SIGKILL');
      await tree.gone();
      await until(() => countShelved(host.pid) === 0, 'the shelf is empty');
    });

    test('leaves the grace period whole when the host alone is killed', async (context) => {
      const tree = specimen(context, 'witness');
      const host = await hostHolding(context, tree, { gracePeriod: FOREVER });
      host.kill('SIGKILL');
      await untilGone(host.pid);
      const [probe] = numbersOf('SIGWINCH');
      process.kill(tree.leader, probe);
      await until(() => tree.signals().includes(probe), 'the leader still answers');
    });
  });

  async function startMany({ procguard, require, count, go, report, stay }) {
    procguard.guardAll();
    const { spawn } = require('node:child_process');
    const children = Array.from({ length: count }, () => spawn('cat').on('error', () => {}));
    stay();
    report({ running: children.filter((child) => child.pid).length });
    await go();
    for (const child of children) child.stdin.end();
  }

  test('190 children start within 1,024 descriptors, and give all back', async (context) => {
    needShelf(context);
    needProgram(context, 'prlimit');
    const command = scenarioCommand(startMany, { count: 190 }).flat();
    const host = hostOf(context, ['prlimit', ['--nofile=1024', ...command]]);
    expect(await host.next('running')).toBe(190);
    host.go();
    await until(() => countShelved(host.pid) === 0 && descriptorCountOf(host.pid) < 64);
  });

  test('a full shelf leaves the backstop where it was', async (context) => {
    needShelf(context);
    needProgram(context, 'prlimit');
    const tree = specimen(context, 'deaf-child');
    const overfill = async ({ procguard, require, command, report, stay }) => {
      for (let count = 0; count < 50; count++) require('node:fs').openSync('/dev/null');
      // One descriptor each in the host once the leader has exited, and two on the shelf.
      for (let count = 0; count < 100; count++) {
        const child = procguard.spawn('sh', ['-c', 'sleep 600 &'], { stdio: 'ignore' });
        await new Promise((resolve) => child.on('exit', resolve));
      }
      procguard.spawn(...command, { stdio: 'ignore' });
      stay();
      report({ held: true });
    };
    const command = scenarioCommand(overfill, { command: tree.command }).flat();
    const host = hostOf(context, ['prlimit', ['--nofile=200', ...command]]);
    await Promise.all([host.next('held'), tree.ready()]);
    // The door takes one place, so the last pair arrives cut in half.
    expect(countShelved(host.pid)).toBe(198);
    await killWithKeeper(host, tree);
    await tree.gone();
  });
}
