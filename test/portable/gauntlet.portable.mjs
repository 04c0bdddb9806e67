import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { STUBBORN_TREE } from './support/children.mjs';
import { fixture, node, windows } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const SHAPES = {
  'detached, deaf and orphaned descendants': STUBBORN_TREE,
  'a leader that has gone': { exitCode: 0, children: [{ name: 'daemon' }] },
  'a respawner': { onRequest: 'ignore', children: [{ name: 'worker', respawned: true }] },
};

async function endHost(t, how, shape, ending) {
  const roll = await rollCall(t);
  const host = spawn(node, [fixture('host.mjs'), how, ...roll.args(shape)], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(host, 'exit');
  t.after(() => host.kill('SIGKILL'));
  await roll.find('leader');
  // On Windows this is TerminateProcess.
  if (ending === 'SIGKILL') host.kill('SIGKILL');
  else host.stdin.write(`${ending}\n`);
  if (ending !== 'terminateWorker') await exited;
  return roll;
}

const cells = [
  ...Object.keys(SHAPES).flatMap((shape) => [
    ['spawn', shape, 'SIGKILL'],
    ['wrap', shape, 'SIGKILL'],
  ]),
  ...[
    ['spawn', 'exit'],
    ['spawn', 'exception'],
    ['run', 'SIGKILL'],
    ['worker', 'terminateWorker'],
    // Elsewhere an adopted child has no keeper.
    ...(windows ? [['guard', 'SIGKILL']] : []),
  ].map(([how, ending]) => [how, Object.keys(SHAPES)[0], ending]),
];

for (const [how, shape, ending] of cells) {
  test(`${how}, ${shape}, ${ending}: nobody is left`, async (t) => {
    const roll = await endHost(t, how, SHAPES[shape], ending);
    await roll.allGone();
  });
}

for (const how of ['plain', 'release', 'unref']) {
  test(`${how}: the tree outlives a killed host`, async (t) => {
    const roll = await endHost(t, how, STUBBORN_TREE, 'SIGKILL');
    for (const name of ['leader', 'deaf', 'daemon']) await roll.assertAlive(name);
  });
}
