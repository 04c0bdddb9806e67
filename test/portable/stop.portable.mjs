import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { capabilities, guard, reaper, spawn } from 'procguard';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { pidsOf, STUBBORN_TREE, startUnguarded } from './support/children.mjs';
import { node, windows } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const LONG = 600_000;

async function start(t, shape, options) {
  const roll = await rollCall(t);
  const child = spawn(node, roll.args(shape), { stdio: 'ignore', ...options });
  await roll.find('leader');
  return { roll, child };
}

test('a child that tidies up is asked first, and is not forced', async (t) => {
  const { roll, child } = await start(t, { onRequest: 'tidy' }, { gracePeriod: LONG });
  const { stopped, survivors, forced } = await child.stop();
  assert.deepEqual([pidsOf(stopped), survivors, forced], [[child.pid], [], false]);
  assert.deepEqual(await child.exited, { code: 7, signal: null });
  await roll.allGone();
  assert.deepEqual((await roll.find('leader')).lines, ['tidied']);
});

test('a stop names the whole tree, sees it gone, and spares another', async (t) => {
  const [{ roll, child }, other] = await Promise.all([start(t, STUBBORN_TREE), start(t, {})]);
  await untilGone((await roll.find('middle')).pid);
  const members = pidsOf(await Promise.all(['leader', 'deaf', 'daemon'].map(roll.find)));
  assert.equal(child.containment, 'tree');
  assert.deepEqual(pidsOf(child.tree()), members);

  const { stopped, survivors, forced } = await child.stop({ gracePeriod: 200 });
  assert.deepEqual([pidsOf(stopped), survivors, forced], [members, [], true]);
  assert.deepEqual(members.filter(isAlive), []);
  await other.roll.assertAlive('leader');
  assert.deepEqual(pidsOf(reaper.list().map(({ identity }) => identity)), [other.child.pid]);
  await reaper.stopAll();
  await other.roll.allGone();
});

test('a stop while the child is still starting names only the child', async () => {
  for (let pause = 0; pause < 40; pause += 2) {
    // Under Wine, a half-started conhost.exe may hold output pipes open for ever.
    const stdio = ['pipe', 'ignore', 'ignore'];
    const child = spawn(node, ['-e', 'process.stdin.resume()'], { stdio });
    await delay(pause);
    assert.deepEqual(pidsOf((await child.stop({ gracePeriod: 0 })).stopped), [child.pid]);
  }
});

test('a second stop shortens the first, and a deaf leader dies of SIGKILL', async (t) => {
  const { child } = await start(t, { onRequest: 'ignore' }, { gracePeriod: LONG });
  const [first, second] = await Promise.all([child.stop(), child.stop({ gracePeriod: 300 })]);
  assert.deepEqual(first, second);
  assert.deepEqual(await child.exited, { code: null, signal: 'SIGKILL' });
});

test('kill with SIGKILL ends a respawning tree', async (t) => {
  const { roll, child } = await start(t, { children: [{ name: 'worker', respawned: true }] });
  assert.equal(child.kill('SIGKILL'), true);
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGKILL']);
  assert.deepEqual((await child.ended).survivors, []);
  await roll.allGone();
});

test('another signal goes to the leader alone', async (t) => {
  const { roll, child } = await start(t, { children: [{ name: 'child' }] });
  child.kill('SIGINT');
  assert.deepEqual(await child.exited, { code: null, signal: 'SIGINT' });
  await roll.assertAlive('child');
  assert.equal(child.signalTree('SIGTERM'), true);
  await child.ended;
  await roll.allGone();
  assert.equal(child.signalTree('SIGTERM'), false);
});

const LEAVES_A_DAEMON = { exitCode: 0, children: [{ name: 'daemon' }] };

test('leftovers are stopped and named', async (t) => {
  const { roll, child } = await start(t, LEAVES_A_DAEMON, { leftovers: 'stop' });
  assert.deepEqual(pidsOf((await child.ended).stopped), [(await roll.find('daemon')).pid]);
  assert.deepEqual(await child.exited, { code: 0, signal: null });
  await roll.allGone();
});

test('leftovers are kept until they end by themselves', async (t) => {
  const { roll, child } = await start(t, LEAVES_A_DAEMON, { leftovers: 'keep' });
  await child.exited;
  await roll.assertAlive('daemon');
  (await roll.find('daemon')).socket.destroy();
  await roll.allGone();
  assert.deepEqual((await child.stop()).survivors, []);
});

test('leftovers are released', async (t) => {
  const { roll, child } = await start(t, LEAVES_A_DAEMON, { leftovers: 'release' });
  await child.ended;
  assert.deepEqual((await child.stop()).stopped, []);
  await roll.assertAlive('daemon');
});

test('guard adopts a child with the descendants that it already has', async (t) => {
  const roll = await rollCall(t);
  const child = await startUnguarded(roll, { children: [{ name: 'child' }] });
  const adopted = guard(child, { gracePeriod: 200 });
  // Elsewhere the child leads a group, and a descendant that left it is not covered.
  const members = pidsOf(windows ? [child, await roll.find('child')] : [child]);
  const stopped = pidsOf((await adopted.stop()).stopped);
  for (const pid of members) assert.ok(stopped.includes(pid), `${pid} is not among ${stopped}`);
  await untilGone(...members);
});

test('the full guarantee is in force', () => {
  assert.equal(capabilities().containment, 'tree');
});
