// A dev server and a test run go on while their host is killed and its package is replaced.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listeningPorts } from 'procguard';
import { expect, test } from 'vitest';
import { hostOf } from '../gauntlet/scenario.mjs';
import { familyOf, packageRoot, pidsOf } from '../helpers/application.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { installCopy } from '../package/installed-copy.mjs';
import { scratchLedger, terminal } from './helpers.mjs';

const VITE = join(packageRoot, 'node_modules/vite/bin/vite.js');
const SUITE = `
  const { test } = require('node:test');
  const { existsSync } = require('node:fs');
  const { setTimeout: delay } = require('node:timers/promises');
  const opened = async (gate) => {
    while (!existsSync(gate)) await delay(20);
  };
  test('with the first host', () => opened('.'));
  test('with no host', () => opened('first-gate'));
  test('with the second host', () => opened('second-gate').then(() => { throw new Error('planned'); }));`;

async function firstHost({ ledger, report, VITE, terminal, lease, logs }) {
  const env = { PATH: process.env.PATH };
  const start = (name, args, options) =>
    ledger.startJob(name, process.execPath, args, { env, lease, log: logs[name], ...options });
  const [vite, tests] = await Promise.all([
    start('vite', [VITE, '--host', '127.0.0.1', '--port', '0'], { terminal }),
    start('tests', ['--test', '--test-reporter=tap', 'suite.test.cjs']),
  ]);
  const { url } = await vite.waitFor({ url: true });
  await vite.waitFor({ output: 'to show help' });
  await tests.waitFor({ output: 'with the first host' });
  report({ seen: { url, vite: vite.read(), tests: tests.read() } });
}

async function secondHost({ ledger, report, cursors }) {
  const [vite, tests] = await Promise.all(['vite', 'tests'].map((name) => ledger.attach(name)));
  const { url } = await vite.waitFor({ url: true });
  await vite.write('h\r');
  await vite.waitFor({ output: 'to quit' });
  report({ url });
  const { exitCode } = await tests.result;
  await vite.stop();
  report({ seen: { exitCode, vite: vite.read(cursors.vite), tests: tests.read(cursors.tests) } });
}

/** Both jobs have started, their host has been killed, and its package is another copy. */
async function afterUpgrade(context, lease) {
  const { ledger, scratch } = scratchLedger(context);
  const [{ project, installed }, next] = [installCopy(context), installCopy(context)];
  const put = (name, text = '') => writeFileSync(join(project, name), text);
  put('index.html', '<p>my page</p>');
  put('suite.test.cjs', SUITE);
  const startHost = (scenario, input) => {
    const script = `(${scenario})({
      ledger: require('procguard/ledger').openLedger(${JSON.stringify({ dir: ledger.dir, owner: ledger.owner })}),
      report: (message) => console.log(JSON.stringify(message)),
      ...${JSON.stringify(input)},
    })`;
    return hostOf(context, [process.execPath, ['-e', script]], { cwd: project });
  };
  const logs = { vite: join(scratch, 'vite.log'), tests: join(scratch, 'tests.log') };
  const host = startHost(firstHost, { VITE, terminal, lease, logs });
  const before = await host.next('seen');
  const records = await ledger.list();
  const keepers = records.map(({ keeper }) => keeper.identity.pid);
  const pids = [...keepers, ...pidsOf(keepers.flatMap(familyOf))];
  expect(pids).toEqual(expect.arrayContaining(records.map(({ identity }) => identity.pid)));

  host.kill('SIGKILL');
  await host.status;
  rmSync(installed, { recursive: true });
  renameSync(next.installed, installed);
  const logged = (name) => readFileSync(logs[name], 'utf8');
  return { ledger, before, pids, put, logged, startHost };
}

test('a new host takes both jobs up where the old one left them', async (context) => {
  const { before, pids, put, logged, startHost } = await afterUpgrade(context, FOREVER);
  put('first-gate');
  await until(() => logged('tests').includes('with no host'));
  expect(await (await fetch(before.url)).text()).toContain('my page');

  const cursors = { vite: before.vite.cursor, tests: before.tests.cursor };
  const host = startHost(secondHost, { cursors });
  expect(await host.next('url')).toBe(before.url);
  put('second-gate');
  const after = await host.next('seen');

  expect(after.exitCode).toBe(1);
  expect(after.tests.text).toMatch(/\bok 2 - with no host.*not ok 3 - with the second host/s);
  expect(after.vite.text).toContain('Shortcuts');
  for (const name of ['vite', 'tests']) {
    expect(before[name].text + after[name].text).toBe(logged(name));
  }
  expect(await host.status).toEqual({ code: 0, signal: null });
  await untilGone(...pids);
});

test('with no new host, nothing is left after the lease', async (context) => {
  const { ledger, before, pids } = await afterUpgrade(context, 500);
  await untilGone(...pids);
  expect(await listeningPorts({ port: Number(new URL(before.url).port) })).toEqual([]);
  for (const name of ['vite', 'tests']) {
    const { outcome, reason } = await (await ledger.attach(name)).result;
    expect([outcome, reason]).toEqual(['aborted', expect.stringMatching(/lease/)]);
  }
});
