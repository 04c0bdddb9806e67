import assert from 'node:assert/strict';
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { run, spawn, wrap } from 'procguard';
import { until } from '../helpers/processes.mjs';
import { outcomeOf, pidsOf } from './support/children.mjs';
import { copyOfNode, node, windows } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const LEAVES_TWO = {
  exitCode: 0,
  children: [{ name: 'daemon' }, { name: 'writer', holdsStdout: true }],
};

test('of the leftovers, a daemon is spared and one that holds a pipe is not', async (t) => {
  const roll = await rollCall(t);
  const { cleanup } = await run(node, roll.args(LEAVES_TWO), { spare: { daemons: true } });
  assert.deepEqual(pidsOf(cleanup.spared), [(await roll.find('daemon')).pid]);
  assert.deepEqual(pidsOf(cleanup.stopped), [(await roll.find('writer')).pid]);
  await roll.assertAlive('daemon');
});

test('by default the daemon is kept, until its guard is stopped', async (t) => {
  const roll = await rollCall(t);
  const { ok, cleanup, guard } = await run(node, roll.args(LEAVES_TWO));
  assert.deepEqual([ok, cleanup.spared], [true, undefined]);
  assert.deepEqual(pidsOf(cleanup.kept), [(await roll.find('daemon')).pid]);
  assert.deepEqual(pidsOf(cleanup.stopped), [(await roll.find('writer')).pid]);
  await roll.assertAlive('daemon');
  assert.deepEqual((await guard.stop()).survivors, []);
  await roll.allGone();
});

test('a wrapper returns while its host keeps the daemon', async (t) => {
  const roll = await rollCall(t);
  const script = `const [file, args] = JSON.parse(process.argv[1]);
    const { command, args: words } = require('procguard').wrap(file, args, { leftovers: 'keep-daemons' });
    console.log(child_process.spawnSync(command, words, { stdio: 'ignore' }).status);
    process.stdin.resume();`;
  const host = plainSpawn(node, ['-e', script, JSON.stringify([node, roll.args(LEAVES_TWO)])]);
  t.after(() => host.kill('SIGKILL'));
  assert.match(String((await once(host.stdout, 'data'))[0]), /^0\s/);
  await roll.assertAlive('daemon');
  host.kill('SIGKILL');
  await roll.allGone();
});

test("a shared program is spared, and an editor's language server is not", async (t) => {
  const roll = await rollCall(t);
  const named = (name, more) => ({ name, title: name, file: copyOfNode(name), ...more });
  const children = [named('watchman', { bare: true }), named('code')];
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  const child = spawn(node, roll.args({ children }), { stdio: 'ignore', env });
  await roll.find('leader');
  assert.deepEqual(pidsOf((await child.stop()).spared), [(await roll.find('watchman')).pid]);
  await roll.assertAlive('watchman');
});

if (windows) {
  test('a console of its own makes a daemon, and being graphical does not', async (t) => {
    const roll = await rollCall(t);
    const [graphical, editor] = ['graphical', 'code'].map((name) => ({
      name,
      file: asGraphical(copyOfNode(name)),
    }));
    const children = [{ name: 'server', hasOwnConsole: true }, graphical, editor];
    const { cleanup, guard } = await run(node, roll.args({ exitCode: 0, children }));
    const pidOf = async (name) => [(await roll.find(name)).pid];
    assert.deepEqual(pidsOf(cleanup.kept), await pidOf('server'));
    assert.deepEqual(pidsOf(cleanup.stopped), await pidOf('graphical'));
    assert.deepEqual(pidsOf(cleanup.spared), await pidOf('code'));
    await guard.stop();
    await roll.assertAlive('code');
  });
}

/** Changes the subsystem in the executable's header. */
function asGraphical(file) {
  const image = readFileSync(file);
  image.writeUInt16LE(2, image.readUInt32LE(0x3c) + 92);
  writeFileSync(file, image);
  return file;
}

test("leftovers: 'wait' does not wait for a daemon that is spared", async (t) => {
  const roll = await rollCall(t);
  const args = roll.args({ exitCode: 0, children: [{ name: 'daemon' }] });
  const { ok, cleanup } = await run(node, args, { spare: { daemons: true }, leftovers: 'wait' });
  assert.deepEqual([ok, pidsOf(cleanup.spared)], [true, [(await roll.find('daemon')).pid]]);
  await roll.assertAlive('daemon');
});

test('the wrapper spares a daemon too', async (t) => {
  const roll = await rollCall(t);
  const { command, args } = wrap(node, roll.args(LEAVES_TWO), { spare: { daemons: true } });
  assert.equal((await outcomeOf(plainSpawn(command, args))).code, 0);
  const writer = await roll.find('writer');
  await until(() => writer.gone);
  await roll.assertAlive('daemon');
});

test('a named program is spared with its descendants, even by SIGKILL', async (t) => {
  const roll = await rollCall(t);
  const agent = {
    name: 'agent',
    file: copyOfNode('agent'),
    children: [{ name: 'its', file: node }],
  };
  const child = spawn(node, roll.args({ children: [agent, { name: 'other' }] }), {
    stdio: 'ignore',
    spare: { programs: ['agent'] },
  });
  const pidsNamed = async (...names) => pidsOf(await Promise.all(names.map(roll.find)));
  await roll.find('leader');
  child.kill('SIGKILL');
  const { spared, stopped } = await child.ended;
  assert.deepEqual(pidsOf(spared), await pidsNamed('agent', 'its'));
  assert.deepEqual(pidsOf(stopped), await pidsNamed('leader', 'other'));
  for (const name of ['agent', 'its']) await roll.assertAlive(name);
});
