import { expect, test } from 'vitest';
import { cli } from '../cli/helpers.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { runAgainst } from './commands.mjs';
import { inOwnNetwork } from './network.mjs';

onLinux('procguard', () => {
  test('stop --port ends all who hold it and nobody else, after a dry run', async (context) => {
    const { pids, runs } = await runAgainst(
      context,
      ['fork tcp,::1,80 fork', 'stubborn udp,::1,80', 'tcp,::1,81'],
      ['stop --port 80 --dry-run', 'stop --port 80 --grace 50ms', 'stop --port 80 --json'],
    );
    const [server, helper, worker, stubborn, other] = pids;
    const named = ({ stdout }) => [...stdout.matchAll(/PID (\d+)/g)].map(([, pid]) => Number(pid));
    expect(runs.map(({ code, stderr, alive }) => [code, stderr, alive])).toEqual([
      [0, '', pids],
      [0, '', [helper, other]],
      [0, '', [helper, other]],
    ]);
    expect(runs[0].stdout).toMatch(/^Would stop: .*\n$/);
    expect(runs[1].stdout).toMatch(/^Stopped, with SIGKILL: .*\nPort 80 is free.\n$/);
    for (const run of runs.slice(0, 2)) {
      expect(new Set(named(run))).toEqual(new Set([server, worker, stubborn]));
    }
    expect(JSON.parse(runs[2].stdout)).toMatchObject({ port: 80, free: true, stopped: [] });
  });

  test.for(['--port 80', '$0 --stop-order together'])(
    'stop %s --tree ends the descendants that its dry run named',
    async (target, context) => {
      const line = `stop ${target} --tree --json`;
      const { pids, runs } = await runAgainst(
        context,
        ['fork tcp,::1,80'],
        [`${line} --dry-run`, line],
      );
      const stopped = runs.map(({ stdout }) => JSON.parse(stdout).stopped.map(({ pid }) => pid));
      expect(stopped.map((list) => new Set(list))).toEqual([new Set(pids), new Set(pids)]);
      expect(runs.map(({ alive }) => alive)).toEqual([pids, []]);
    },
  );

  test('stop --port fails while a hidden process holds the port', async (context) => {
    const { pids, runs } = await runAgainst(
      context,
      ['tcp,::1,80 undumpable'],
      ['stop --port 80 --dry-run', 'stop --port 80'],
    );
    const stderr = expect.stringMatching(/Port 80 is held by a process that cannot be seen/);
    expect(runs).toEqual(Array(2).fill({ code: 1, stdout: '', stderr, alive: pids }));
  });

  test('stop --port fails if a new server has taken the port', async (context) => {
    const server = 'in-child tcp,::1,80 hands-over';
    const { pids, runs } = await runAgainst(context, [server], ['stop --port 80 --grace 10m']);
    const stderr = expect.stringMatching(/Port 80 is now held by PID \d+/);
    expect(runs).toMatchObject([{ code: 1, stderr, alive: [pids[0]] }]);
  });

  test('stop --port signals nobody if one of the owners is its ancestor', async (context) => {
    const seen = await inOwnNetwork(context, async ({ input, launch, childProcess, isAlive }) => {
      const { pid } = await launch(['udp,::1,80'], input.listener);
      const parent = `net.createServer().listen(80, '::1', () =>
        process.exit(child_process.spawnSync(process.execPath, process.argv.slice(1), { stdio: 'inherit' }).status))`;
      return [[], ['--dry-run']].map((flags) => {
        const args = ['-e', parent, input.cli, 'stop', '--port', '80', ...flags];
        const { status, stderr } = childProcess.spawnSync(process.execPath, args);
        return [status, `${stderr}`, isAlive(pid)];
      });
    });
    expect(seen).toEqual(Array(2).fill([1, expect.stringMatching(/Will not.*ancestor/), true]));
  });
});

// The pid is one that nobody can have.
test.for([
  [['stop'], /a pid or --port/],
  [['stop', `${2 ** 30}`, '--port', '80', '--dry-run'], /a pid or --port/],
  [['stop', '--port', '65536', '--dry-run'], /from 1 to 65535/],
  [['ports', 'x'], /whole number/],
])('%j is a usage error', async ([args, message], context) => {
  const stderr = expect.stringMatching(message);
  expect(await cli(context, args)).toMatchObject({ code: 2, stdout: '', stderr });
});
