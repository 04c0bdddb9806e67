// What the kernel does once nobody holds a tree, and when it must do nothing.
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { spawn, wrap } from 'procguard';
import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { killedWithKeepers } from './endings.mjs';
import { expectUnharmed, killedBy, killWithKeeper, numbersOf } from './guarded.mjs';
import { parentOf, stateOf } from './inspect.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { startScenario } from './scenario.mjs';
import { shapes } from './shapes.mjs';
import { specimen } from './specimen.mjs';
import { namesOf } from './verdicts.mjs';

const holdOne = ({ procguard, command, options, releases, report, stay }) => {
  const child = procguard.spawn(...command, { stdio: 'ignore', ...options });
  if (releases) child.release();
  report({ held: true });
  stay();
};

async function hostHolding(context, tree, input) {
  const host = startScenario(context, { command: tree.command, ...input }, holdOne);
  await Promise.all([host.next('held'), tree.ready()]);
  return host;
}

if (process.platform === 'linux') {
  describe(killedWithKeepers.name, () => {
    const kill = (more) =>
      runGauntlet({ spawner: spawnerNamed('guarded'), shapes, ending: killedWithKeepers, ...more });

    test("the leader's group ends, and nothing that had left it", async () => {
      const { cells } = await kill({ awaited: (shape) => !shape.escapes });
      const escaping = cells.filter(({ shape }) => shape.escapes);
      expect(namesOf(cells.filter((cell) => cell.survived))).toEqual(namesOf(escaping));
      expect(namesOf(cells.filter((cell) => cell.leaderSurvived))).toEqual([]);
    });

    test('without the backstop, everything stays', async () => {
      const { cells } = await kill({ env: { PROCGUARD_DISABLE: 'backstop' }, patience: 100 });
      expect(namesOf(cells.filter((cell) => cell.survived))).toEqual(namesOf(cells));
    });

    test("on a shared terminal the leader ends, and the host's own group is left alone", async (context) => {
      const [tree, sibling] = [specimen(context, 'deaf'), specimen(context, 'witness')];
      const input = { command: tree.command, plain: sibling.command };
      const host = startScenario(context, input, ({ procguard, require, command, plain }) => {
        procguard.spawn(...command, { stdio: 'ignore', terminal: 'inherit' });
        require('node:child_process').spawn(...plain, { stdio: 'ignore' });
      });
      await Promise.all([tree.ready(), sibling.ready()]);
      await killWithKeeper(host, tree);
      await tree.gone();
      await expectUnharmed(sibling);
    });
  });

  describe('when a keeper is killed before it has named the orphans in the group', () => {
    const stdio = ['ignore', 'pipe', 'ignore', 'pipe'];
    const options = { leftovers: 'stop', gracePeriod: FOREVER };
    const starters = {
      'a child has ended': (command) => {
        const child = spawn(...command, { stdio, ...options });
        return [child, child.ended];
      },
      'a wrapper exits': (command) => {
        const wrapped = wrap(...command, options);
        const wrapper = plainSpawn(wrapped.command, wrapped.args, { stdio, detached: true });
        return [wrapper, once(wrapper, 'exit')];
      },
    };

    test.for(Object.keys(starters))('they are gone by the time that %s', async (how, context) => {
      // So many take a while to die.
      const tree = specimen(context, 'wide', 200);
      const script = `trap '' TERM; (read -r go <&3; "$@" &) & echo $$ $PPID`;
      const [child, ended] = starters[how](['sh', ['-c', script, 'sh', ...tree.command.flat()]]);
      const [leader, keeper] = String(await once(child.stdout, 'data'))
        .match(/\d+/g)
        .map(Number);
      await untilGone(leader);
      await until(() => stateOf(keeper) === 'S', 'the keeper has named what the leader left');
      child.stdio[3].end('\n');
      await tree.ready();
      await until(() => parentOf(tree.leader) === keeper, 'the one that it named is gone');
      process.kill(keeper, 'SIGKILL');
      await ended;
      expect(tree.alive).toBe(false);
    });
  });

  describe.for(['tree', 'group'])('with containment %s', (containment) => {
    test('a released tree is left alone', async (context) => {
      const tree = specimen(context, 'witness');
      const host = await hostHolding(context, tree, { options: { containment }, releases: true });
      await killWithKeeper(host, tree);
      await expectUnharmed(tree);
    });

    test("a spared program in the leader's group outlives an orderly end", async (context) => {
      const tree = specimen(context, 'witness');
      const [file, args] = tree.command;
      const options = { containment, spare: { programs: [file.split('/').at(-1)] } };
      const input = { call: ['sh', ['-c', '"$@" & wait', 'sh', file, ...args], options] };
      const host = startScenario(context, input, async ({ procguard, call, go, report }) => {
        const child = procguard.spawn(...call);
        await go();
        report({ spared: (await child.stop()).spared });
        process.exit();
      });
      await tree.ready();
      host.go();
      expect(await host.next('spared')).toMatchObject([{ pid: tree.leader }]);
      await host.status;
      await expectUnharmed(tree);
    });
  });

  test('while a keeper lives, the grace period is whole', async (context) => {
    const tree = specimen(context, 'witness');
    const host = await hostHolding(context, tree, { options: { gracePeriod: FOREVER } });
    host.kill('SIGKILL');
    expect(await host.status).toEqual(killedBy('SIGKILL'));
    await until(() => tree.signals().includes(...numbersOf('SIGTERM')), 'the stop has begun');
    const [probe] = numbersOf('SIGWINCH');
    process.kill(tree.leader, probe);
    await until(() => tree.signals().includes(probe), 'the leader still answers');
  });
}

// Node 20 has none.
if (process.platform === 'linux' && process.execve) {
  test('a group ends when its host calls execve', async (context) => {
    const tree = specimen(context, 'deaf-child');
    const host = startScenario(
      context,
      { command: tree.command },
      async ({ procguard, command, go }) => {
        procguard.spawn(...command, { stdio: 'ignore', containment: 'group' });
        await go();
        process.execve('/bin/sleep', ['sleep', '60']);
      },
    );
    await tree.ready();
    host.go();
    await tree.gone();
    expect(host.running).toBe(true);
  });
}
