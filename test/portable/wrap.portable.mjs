import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, dirname } from 'node:path';
import { test } from 'node:test';
import { wrap } from 'procguard';
import { AWKWARD_ARGUMENTS, outcomeOf, STUBBORN_TREE } from './support/children.mjs';
import { copyOfNode, fixture, node, windows } from './support/places.mjs';
import { rollCall } from './support/roll-call.mjs';

function start({ command, args }, options) {
  return spawn(command, args, options);
}

test('stdio and the exit code pass through the wrapper', async () => {
  const script = 'process.stdin.pipe(process.stdout); console.error("e"); process.exitCode = 5';
  const wrapper = start(wrap(node, ['-e', script]));
  wrapper.stdin.end('in');
  assert.deepEqual(await outcomeOf(wrapper), {
    stdout: 'in',
    stderr: 'e\n',
    code: 5,
    signal: null,
  });
});

const onPosix = { skip: windows && 'Windows has no ignored signals' };
test('ignored signals stay ignored, and no others are', onPosix, async () => {
  const script = 'kill -HUP $$; kill -TERM $$; echo alive; kill -USR2 $$';
  const { command, args } = wrap('sh', ['-c', script]);
  const shell = spawn('sh', ['-c', 'trap "" HUP TERM; exec "$@"', 'sh', command, ...args]);
  const { stdout, signal } = await outcomeOf(shell);
  assert.deepEqual({ stdout, signal }, { stdout: 'alive\n', signal: 'SIGUSR2' });
});

test('arguments arrive as given', async () => {
  const wrapper = start(wrap(node, [fixture('print-arguments.mjs'), ...AWKWARD_ARGUMENTS]));
  assert.deepEqual(JSON.parse((await outcomeOf(wrapper)).stdout), AWKWARD_ARGUMENTS);
});

test('a message channel passes through', async () => {
  const wrapper = start(wrap(node, [fixture('echo-messages.mjs')]), {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  wrapper.send('hello');
  assert.equal((await once(wrapper, 'message'))[0].echo, 'hello');
  wrapper.disconnect();
  assert.deepEqual(await once(wrapper, 'exit'), [0, null]);
});

test('the command is looked up in the PATH that the spawner gives', async () => {
  const file = copyOfNode('elsewhere');
  const wrapped = wrap(basename(file, '.exe'), ['-p', '1']);
  assert.equal((await outcomeOf(start(wrapped, { env: { PATH: dirname(file) } }))).stdout, '1\n');
  const { code, stderr } = await outcomeOf(start(wrapped));
  assert.equal(code, 127);
  assert.match(stderr, /elsewhere/);
});

test('killing the wrapper ends the tree', async (t) => {
  const roll = await rollCall(t);
  const wrapper = start(wrap(node, roll.args(STUBBORN_TREE), { gracePeriod: 100 }));
  await roll.find('leader');
  wrapper.kill('SIGKILL');
  await roll.allGone();
});

for (const leftovers of ['stop', 'keep', 'release']) {
  test(`the wrapper reports the exit, with leftovers: '${leftovers}'`, async (t) => {
    const roll = await rollCall(t);
    const shape = { exitCode: 6, children: [{ name: 'daemon' }] };
    const { code } = await outcomeOf(start(wrap(node, roll.args(shape), { leftovers })));
    assert.equal(code, 6);
    await (leftovers === 'stop' ? roll.allGone() : roll.assertAlive('daemon'));
  });
}
