import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { guardAll } from 'procguard';
import { outcomeOf } from './support/children.mjs';
import { fixture, node } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

test('an application sees and prints the same with the preload as without', async () => {
  const [without, preloaded] = await Promise.all(
    [[], ['--import', 'procguard/register']].map((flags) =>
      outcomeOf(spawn(node, [...flags, fixture('application.mjs')])),
    ),
  );
  assert.equal(without.code, 0, without.stderr);
  assert.deepEqual(preloaded, without);
});

test('killing a child also stops the rest of its tree', async (t) => {
  const roll = await rollCall(t);
  const guarding = guardAll({ gracePeriod: 100 });
  t.after(() => guarding[Symbol.dispose]());
  const child = spawn(node, roll.args({ children: [{ name: 'child' }] }), { stdio: 'ignore' });
  await roll.find('leader');
  child.kill();
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGTERM']);
  await roll.allGone();
});
