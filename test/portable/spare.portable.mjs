import assert from 'node:assert/strict';
import { spawn as plainSpawn } from 'node:child_process';
import { test } from 'node:test';
import { run, spawn, wrap } from 'procguard';
import { until } from '../helpers/processes.mjs';
import { outcomeOf, pidsOf } from './support/children.mjs';
import { copyOfNode, node } from './support/places.mjs';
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
