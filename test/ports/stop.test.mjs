import { expect, test } from 'vitest';
import { areOneServer } from '../../lib/cli/one-server.js';
import { cli } from '../cli/helpers.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { runAgainst } from './commands.mjs';
import { inOwnNetwork } from './network.mjs';

onLinux('procguard', () => {
  test('stop --port ends all who hold it and nobody else, after a dry run', async (context) => {
    const { pids, runs } = await runAgainst(
      context,
      ['fork tcp,::1,80 fork', 'stubborn tcp,::1,80', 'tcp,::1,81'],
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

  test('stop --port leaves the other protocol alone, and says so', async (context) => {
    const { pids, runs } = await runAgainst(
      context,
      ['tcp,127.0.0.1,80', 'udp,127.0.0.1,80', 'tcp,127.0.0.1,81', 'udp,127.0.0.1,81'],
      ['stop --port 80', 'stop --port 81 --udp --json'],
    );
    expect(runs).toMatchObject([
      { code: 0, alive: pids.slice(1) },
      { code: 0, alive: pids.slice(1, 3) },
    ]);
    expect(runs[0].stdout).toContain(`Left alone: listener (PID ${pids[1]}), on udp 127.0.0.1.`);
    expect(JSON.parse(runs[1].stdout)).toMatchObject({ free: true, others: [{ pid: pids[2] }] });
  });

  test('stop --port lists unrelated holders, and stops them only if asked', async (context) => {
    const { pids, runs } = await runAgainst(
      context,
      ['tcp,::1,80', 'tcp,127.0.0.1,80', 'tcp,127.0.0.2,80'],
      ['--dry-run', '--tree', '--address 0:0::1', '--all'].map(
        (flags) => `stop --port 80 ${flags}`,
      ),
    );
    expect(runs.map(({ code, alive }) => [code, alive])).toEqual([
      [1, pids],
      [1, pids],
      [0, pids.slice(1)],
      [0, []],
    ]);
    expect(runs[1].stderr).toMatch(/unrelated.*--address.*--all/);
    for (const pid of pids) expect(runs[1].stderr).toContain(`listener (PID ${pid}), on tcp `);
  });

  test('stop --port takes a parent and child on two addresses for one server', async (context) => {
    const server = 'tcp,::1,80 fork close tcp,127.0.0.1,80';
    const { runs } = await runAgainst(context, [server], ['stop --port 80']);
    expect(runs).toMatchObject([{ code: 0, alive: [] }]);
  });

  test('stop --address does not call a port free that is held on every address', async (context) => {
    const line = 'stop --port 80 --address 127.0.0.1';
    const { pids, runs } = await runAgainst(context, ['tcp,::,80'], [line]);
    const stderr = expect.stringContaining('give --address ::');
    expect(runs).toEqual([{ code: 1, stdout: '', stderr, alive: pids }]);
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
      const { pid } = await launch(['tcp,127.0.0.1,80'], input.listener);
      const parent = `net.createServer().listen(80, '::1', () =>
        process.exit(child_process.spawnSync(process.execPath, process.argv.slice(1), { stdio: 'inherit' }).status))`;
      return [[], ['--dry-run']].map((flags) => {
        const args = ['-e', parent, input.cli, 'stop', '--port', '80', '--all', ...flags];
        const { status, stderr } = childProcess.spawnSync(process.execPath, args);
        return [status, `${stderr}`, isAlive(pid)];
      });
    });
    expect(seen).toEqual(Array(2).fill([1, expect.stringMatching(/Will not.*ancestor/), true]));
  });
});

// A socket is an address and a pid, or an address alone if its owner is hidden.
test.for([
  ['a1 a2', [], true],
  ['a1 b1', [], true],
  ['a1 c3 b2 a2 b3', [], true],
  ['a1 a', [], true],
  ['a2 b3 c1', [[1, 2, 3], [2], [3]], true],
  ['a1 b2', [[1, 3], [2]], false],
  ['a1 a b', [[1]], false],
])('the sockets %s with the families %j are one server: %s', ([line, families, expected]) => {
  const sockets = line.split(' ').map(([address, pid]) => ({ address, pid: pid && Number(pid) }));
  expect(areOneServer(sockets, families)).toBe(expected);
});

// The pid is one that nobody can have.
test.for([
  [['stop'], /a pid or --port/],
  [['stop', `${2 ** 30}`, '--port', '80', '--dry-run'], /a pid or --port/],
  [['stop', '--port', '65536', '--dry-run'], /from 1 to 65535/],
  [['stop', `${2 ** 30}`, '--udp'], /need --port/],
  [['stop', '--port', '80', '--address', 'localhost', '--dry-run'], /an IP address/],
  [['ports', 'x'], /whole number/],
])('%j is a usage error', async ([args, message], context) => {
  const stderr = expect.stringMatching(message);
  expect(await cli(context, args)).toMatchObject({ code: 2, stdout: '', stderr });
});
