import { once } from 'node:events';
import { closeSync, copyFileSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { capabilities, identify, stopProcess } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { expect, test } from 'vitest';
import { parseDuration } from '../../lib/cli/values.js';
import { addonAlone } from '../helpers/binaries.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import {
  DAEMON,
  deadIdentity,
  filesIn,
  posix,
  recordFile,
  scratchLedger,
  start,
  startDaemon,
} from '../ledger/helpers.mjs';
import { CLI, cli, startCli } from './helpers.mjs';

const json = async (...args) => JSON.parse((await cli(...args)).stdout);

async function startFamily(context) {
  const program = `
    const children = [1, 2].map(() => child_process.spawn(process.execPath, [process.argv[1]], { detached: true }));
    Promise.all(children.map((child) => events.once(child.stdout, 'data')))
      .then(() => console.log(JSON.stringify(children.map((child) => child.pid))))`;
  const { pid, stdout } = start(context, process.execPath, ['-e', program, DAEMON]);
  const children = JSON.parse(await once(stdout, 'data')).toSorted((a, b) => a - b);
  for (const child of children.map((one) => identify(one))) {
    context.onTestFinished(() => stopProcess(child));
  }
  return [pid, ...children];
}

test('--help and --version', async (context) => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url)));
  expect(await cli(context, ['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  const stdout = expect.stringMatching(/run.*tree.*stop.*ledger.*doctor/s);
  expect(await cli(context, ['--help'])).toMatchObject({ code: 0, stdout });
});

test.for([
  [[], /Usage/],
  [['stpo\x1b'], /unknown command 'stpo\\u001b'/],
  [['tree', '0'], /whole number/],
  [['tree', '12x'], /whole number/],
  [['ledger', 'list'], /--app <name> or --dir/],
])('%j is a usage error', async ([args, message], context) => {
  const stderr = expect.stringMatching(message);
  expect(await cli(context, args)).toMatchObject({ code: 2, stdout: '', stderr });
});

test('durations', () => {
  const good = {
    0: 0,
    '250ms': 250,
    '30s': 30_000,
    ' 1.5 M ': 90_000,
    '1h30m': 5_400_000,
    '.1ms': 1,
  };
  for (const [given, ms] of Object.entries(good)) expect(parseDuration(given)).toBe(ms);
  for (const bad of ['', '30', '-1s', '1x', 's', '1s!', '1,5s', '25d']) {
    expect(() => parseDuration(bad), bad).toThrow(/unit|longest/);
  }
});

test('tree draws the descendants and adds up their memory', async (context) => {
  const [root, first, second] = await startFamily(context);
  const { stdout } = await cli(context, ['tree', `${root}`]);
  const size = String.raw`[\d.]+ [KMG]iB +`;
  expect(stdout.split('\n')).toEqual(
    [
      /^PID +MEMORY +TOTAL +COMMAND$/,
      `^${root} +${size}${size}\\w`,
      `^${first} +${size}${size}├─ .*daemon`,
      `^${second} +${size}${size}└─ .*daemon`,
      /^3 processes, [\d.]+ MiB$/,
      /^$/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const { rssBytes, totalRssBytes, children } = await json(context, ['--json', 'tree', `${root}`]);
  expect(totalRssBytes).toBe(rssBytes + children[0].rssBytes + children[1].rssBytes);
});

test('stop ends one process, or with --tree all of them', async (context) => {
  const pids = await startFamily(context);
  const { stdout } = await cli(context, ['stop', `${pids[1]}`]);
  expect(stdout).toMatch(new RegExp(`^Stopped.*: .+ \\(PID ${pids[1]}\\)\\.\n$`));
  expect(pids.map(isAlive)).toEqual([true, false, true]);
  const { stopped } = await json(context, ['stop', `${pids[0]}`, '--tree', '--json']);
  expect(stopped).toHaveLength(2);
  expect(pids.map(isAlive)).toEqual([false, false, false]);
  const stderr = `procguard: No process has PID ${2 ** 30}\n`;
  expect(await cli(context, ['tree', `${2 ** 30}`])).toMatchObject({ code: 1, stderr });
});

test('ledger list, prune and stop, each first as a dry run', async (context) => {
  const { ledger, open, dir } = scratchLedger(context);
  const [web, theirs] = await Promise.all([startDaemon(context), startDaemon(context)]);
  const dead = await deadIdentity(context);
  await ledger.record('web', web.identity);
  await ledger.record('old', dead);
  await open('other').record('web', theirs.identity);
  const run = (...args) => cli(context, ['ledger', ...args, '--dir', dir, '--owner', 'project']);
  const said = async (...args) => (await run(...args)).stdout;

  expect(await said('list')).toMatch(
    /^NAME .*\nold +\d+ +gone\nweb +\d+ +running +.*daemon.cjs\n$/,
  );
  expect(JSON.parse(await said('list', '--all-owners', '--json')).records).toHaveLength(3);
  const before = filesIn(dir);
  expect(await said('prune', '--dry-run')).toBe(`Would drop: old (PID ${dead.pid}).\n`);
  expect(await said('stop', '--dry-run')).toBe(`Would stop: web (PID ${web.pid}).\n`);
  expect([filesIn(dir), isAlive(web.pid)]).toEqual([before, true]);
  expect(await said('prune')).toBe(`Dropped: old (PID ${dead.pid}).\n`);
  expect(await said('stop', 'web')).toContain(`(PID ${web.pid})`);
  expect([isAlive(web.pid), isAlive(theirs.pid)]).toEqual([false, true]);

  const damaged = recordFile(dir, 'project', 'web');
  writeFileSync(damaged, '{');
  expect((await run('list')).stderr).toContain(damaged);
});

test('doctor prints the capabilities and passes its self-test', async (context) => {
  const report = await json(context, ['doctor', '--json']);
  expect(report).toMatchObject({
    ok: true,
    capabilities: { containment: capabilities().containment },
  });
  expect(report.checks.map(({ ok }) => ok)).toEqual([true, true, true]);
});

test('a closed pipe is a quiet exit', async (context) => {
  for (const args of [['--help'], ['tree', `${process.pid}`]]) {
    const child = startCli(context, args);
    child.stdout.destroy();
    expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
  }
});

if (posix) {
  test.for([
    [{}, true],
    [{ NO_COLOR: '1' }, false],
  ])('on a terminal with %j, colour is %s', async ([setting, coloured]) => {
    const { spawn } = await import('../helpers/node-pty.mjs');
    const env = { ...process.env, NO_COLOR: '', ...setting };
    const terminal = spawn(process.execPath, [CLI, 'doctor'], { env, name: 'xterm' });
    let screen = '';
    terminal.onData((data) => {
      screen += data;
    });
    await new Promise((resolve) => terminal.onExit(resolve));
    expect(screen).toMatch(/containment +tree.*ok {4}a tree ends/s);
    expect(screen.includes('\x1b')).toBe(coloured);
  });
}

if (process.platform === 'linux') {
  test('doctor fails where the guarantee does not hold', async (context) => {
    const env = { ...process.env, PROCGUARD_BINARIES: addonAlone(context) };
    const { code, stdout } = await cli(context, ['doctor'], { env });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/limit: .*FAIL {2}a tree ends/s)]);
  });

  test('output that cannot be written is a failure', async (context) => {
    const full = openSync('/dev/full', 'w');
    const child = startCli(context, ['tree', `${process.pid}`], {
      stdio: ['ignore', full, 'pipe'],
    });
    closeSync(full);
    const result = await Promise.all([text(child.stderr), once(child, 'exit')]);
    expect(result).toEqual([expect.stringMatching(/^procguard: .*ENOSPC.*\n$/), [1, null]]);
  });

  test('control characters never reach the output', async (context) => {
    const nasty = '\x1b[2J\n\x9b\u202e\x7f';
    const dir = scratchDirectory(context);
    copyFileSync('/bin/sh', join(dir, nasty));
    const { pid } = start(context, join(dir, nasty), ['-c', 'read _', nasty]);
    await openLedger({ dir, owner: nasty }).record(nasty, identify(pid));
    const list = ['ledger', 'list', '--dir', dir, '--all-owners'];
    for (const args of [['tree', `${pid}`], list, [...list, '--json'], ['stop', `${pid}`]]) {
      const { stdout } = await cli(context, args);
      expect(stdout).toContain('\\u001b[2J');
      expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
      if (args.includes('--json')) expect(JSON.parse(stdout).records[0].name).toBe(nasty);
    }
  });
}
