// Trees that fork as fast as they can.
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { specimen } from '../gauntlet/specimen.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { sized } from '../helpers/tiers.mjs';
import { isolated, onLinux } from '../identity/scenario.mjs';
import { compile, projectRoot } from '../identity/specimens.mjs';

onLinux('in a storm', () => {
  test('a keeper catches processes that fork and call setsid at full speed', async (context) => {
    const tree = specimen(context, 'hopper', 0);
    const script = 'for i in 1 2 3 4 5 6 7 8; do "$@" & done; wait';
    const child = spawn('sh', ['-c', script, 'sh', ...tree.command.flat()], { stdio: 'ignore' });
    await tree.ready(8);
    const report = await child.stop({ gracePeriod: 10 });
    // A starved keeper may name survivors, and then goes on killing.
    if (report.survivors.length === 0) expect(tree.alive).toBe(false);
    await until(() => !tree.alive && !isAlive(child.pid));
  });

  test.for([
    ['exits', 'process.exit()'],
    ['gets SIGTERM', 'process.kill(process.pid)'],
  ])(
    'no child of a guarded parent that is forking is left when the host %s',
    async ([, end], context) => {
      const input = {
        root: projectRoot,
        end,
        rounds: sized(2, 8),
        forker: compile('cc', ['test/reaper/fixtures/forker.c']),
      };
      const scenario = async ({ input, childProcess, findProcesses, until }) => {
        const host = `
        const child = require('node:child_process').spawn(process.argv[2]);
        const { containment } = require(process.argv[1]).guard(child);
        child.stdout.once('data', () => {
          require('node:fs').writeSync(1, containment);
          ${input.end};
        });`;
        const forkers = () => findProcesses({ argv: (words) => words[0] === input.forker });
        const containments = new Set();
        for (let round = 0; round < input.rounds; round++) {
          const args = ['-e', host, input.root, input.forker];
          containments.add(String(childProcess.spawnSync(process.execPath, args).stdout));
          await until(async () => (await forkers()).length === 0, 'none is left');
        }
        return [...containments];
      };
      expect(await isolated(context, scenario, { input })).toEqual(['walk']);
    },
  );

  test('procguard/tree-kill kills a forking tree, with no PATH', async (context) => {
    const alive = await isolated(context, async ({ launch, treeKill, fs, isAlive, until }) => {
      const { pid } = await launch(['breed']);
      process.env.PATH = '';
      treeKill(pid, 'SIGKILL');
      const alive = () => fs.readdirSync('/proc').map(Number).filter(Boolean).filter(isAlive);
      return until(() => alive().length === 1 && alive());
    });
    expect(alive).toEqual([1]);
  });

  test('a listing survives processes that vanish midway, and leaks no descriptor', async (context) => {
    const result = await isolated(context, async (api) => {
      api.childProcess.spawn('sh', ['-c', 'while :; do (:) & (:) & wait; done'], {
        stdio: 'ignore',
      });
      const descriptors = () => api.fs.readdirSync('/proc/self/fd').length;
      const before = descriptors();
      let withSelf = 0;
      for (let round = 0; round < 100; round++) {
        const rows = await api.listProcesses({ details: true });
        withSelf += rows.filter((row) => row.pid === process.pid).length;
        for (const { identity } of rows) if (identity) api.signalProcess(identity, 0);
        api.descendantsSync(process.pid);
      }
      return { withSelf, leaked: descriptors() - before };
    });
    expect(result).toEqual({ withSelf: 100, leaked: 0 });
  });
});
