import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openLedger } from 'procguard/ledger';
import { gvisor } from '../helpers/gvisor.mjs';
import { until } from '../helpers/processes.mjs';
import { pidsOf } from './support/children.mjs';
import { fixture, node, scratch, wine } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const acrossProcesses = { skip: gvisor && 'gVisor hides the boot' };
const SHOUT = `console.log('ready');
  process.stdin.once('data', (line) => { console.log(String(line).trim().toUpperCase()); process.exit(3); })`;

function setUp(t) {
  const ledger = openLedger({ dir: join(scratch(), 'ledger'), owner: 'project' });
  t.after(() => ledger.stop(undefined, { gracePeriod: 0 }));
  return ledger;
}

/** Another host starts the job, and is killed. */
async function leftByHost(t, { dir, owner }, args, options) {
  const source = `const [place, call] = JSON.parse(process.argv[1]);
    require('procguard/ledger').openLedger(place).startJob('job', ...call).then(() => console.log())`;
  const plan = JSON.stringify([{ dir, owner }, [node, args, options]]);
  const stdio = ['ignore', 'pipe', 'inherit'];
  const host = spawn(node, ['-e', source, plan], { cwd: new URL('.', import.meta.url), stdio });
  t.after(() => host.kill('SIGKILL'));
  await once(host.stdout, 'data');
  return async () => {
    host.kill('SIGKILL');
    await once(host, 'exit');
  };
}

for (const terminal of [undefined, { columns: 80, rows: 24 }]) {
  test(
    `a job outlives its host, on ${terminal ? 'a terminal' : 'pipes'}`,
    acrossProcesses,
    async (t) => {
      const ledger = setUp(t);
      const flags = wine && terminal ? ['--require', fixture('open-console.cjs')] : [];
      const log = join(scratch(), 'log');
      await (
        await leftByHost(t, ledger, [...flags, '-e', SHOUT], { terminal, log, lease: 600_000 })
      )();
      const job = await ledger.attach('job');
      assert.equal((await job.waitFor({ output: 'ready' })).met, 'output');
      assert.ok(pidsOf(job.tree()).includes(job.pid));
      await job.write('typed\n');
      const { exitCode, stdout } = await job.result;
      assert.deepEqual([exitCode, readFileSync(log, 'utf8')], [3, stdout]);
      assert.match(stdout, /ready.*TYPED/s);
      assert.deepEqual(await (await ledger.attach('job')).result, await job.result);
    },
  );
}

test('the lease ends a tree that nobody comes back to', acrossProcesses, async (t) => {
  const [ledger, roll] = [setUp(t), await rollCall(t)];
  const args = roll.args({ children: [{ name: 'child' }] });
  const killHost = await leftByHost(t, ledger, args, { lease: 100, gracePeriod: 200 });
  await roll.assertAlive('child');
  await killHost();
  await roll.allGone();
  await until(async () => (await ledger.list())[0].job.state === 'ended');
  assert.match((await (await ledger.attach('job')).result).reason, /lease/);
});

test('a keeper that is killed takes the tree along, and that is the result', async (t) => {
  const [ledger, roll] = [setUp(t), await rollCall(t)];
  const args = roll.args({ say: 'so far', children: [{ name: 'child' }] });
  const job = await ledger.startJob('job', node, args);
  await Promise.all([roll.find('child'), job.waitFor({ output: 'so far' })]);
  process.kill((await ledger.list())[0].keeper.identity.pid, 'SIGKILL');
  await roll.allGone();
  const { ok, reason, stdout } = await job.result;
  assert.match(`${ok} ${reason} ${stdout}`, /^false .*keeper was killed so far/);
});

test('a command that is not there is reported in the result', async (t) => {
  const { error } = await (await setUp(t).startJob('job', 'no-such-command')).result;
  assert.equal(error.code, 'ENOENT');
});

test('what ensure started is stopped whole, after its leader has gone', async (t) => {
  const [ledger, roll] = [setUp(t), await rollCall(t)];
  const args = roll.args({ exitCode: 0, children: [{ name: 'daemon' }] });
  await ledger.ensure('it', { file: node, args });
  const [leader, daemon] = await Promise.all(['leader', 'daemon'].map(roll.find));
  await until(() => leader.gone);
  assert.equal((await ledger.ensure('it', { file: node, args })).action, 'attached');
  assert.ok(pidsOf((await ledger.stop('it', { gracePeriod: 200 })).stopped).includes(daemon.pid));
  await roll.allGone();
});
