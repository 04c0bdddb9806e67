import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { outcomeOf, STUBBORN_TREE, startUnguarded } from './support/children.mjs';
import { node } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const procguard = (...args) => spawn(node, [cli, ...args]);

test('run passes stdio through and mirrors the exit code', async () => {
  const script = 'process.stdin.pipe(process.stdout); process.exitCode = 3';
  const command = procguard('run', '--', node, '-e', script);
  command.stdin.end('in');
  assert.deepEqual(await outcomeOf(command), { stdout: 'in', stderr: '', code: 3, signal: null });
});

test('killing run ends its tree', async (t) => {
  const roll = await rollCall(t);
  const command = procguard('run', '--grace', '0', '--', node, ...roll.args(STUBBORN_TREE));
  await roll.find('leader');
  command.kill('SIGKILL');
  await roll.allGone();
});

test('tree shows a descendant, and stop --tree ends it', async (t) => {
  const roll = await rollCall(t);
  const { pid } = await startUnguarded(roll, { children: [{ name: 'child' }] });
  const { stdout } = await outcomeOf(procguard('tree', String(pid)));
  assert.match(stdout, new RegExp(`\\b${(await roll.find('child')).pid}\\b`));
  assert.equal((await outcomeOf(procguard('stop', String(pid), '--tree'))).code, 0);
  await roll.allGone();
});
