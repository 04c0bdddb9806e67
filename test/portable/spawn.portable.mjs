import assert from 'node:assert/strict';
import { ChildProcess, spawn as plainSpawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { exec, execFile, fork, spawn } from 'procguard';
import { AWKWARD_ARGUMENTS, outcomeOf } from './support/children.mjs';
import { fixture, node, scratch, windows } from './support/places.mjs';

const CAT = ['-e', 'process.stdin.pipe(process.stdout)'];

test('pid, output, exit code and events are the command’s', async () => {
  const child = spawn(node, [
    '-e',
    'console.log(process.pid); console.error("e"); process.exit(3)',
  ]);
  const events = [];
  for (const name of ['spawn', 'exit', 'close']) child.on(name, () => events.push(name));
  assert.ok(child instanceof ChildProcess);
  const expected = { stdout: `${child.pid}\n`, stderr: 'e\n', code: 3, signal: null };
  assert.deepEqual(await outcomeOf(child), expected);
  assert.deepEqual(events, ['spawn', 'exit', 'close']);
  assert.deepEqual(await child.ended, { stopped: [], survivors: [], forced: false });
});

test('arguments arrive as given', async () => {
  const args = [...AWKWARD_ARGUMENTS, '%PATH%', 'line\nbreak'];
  const { stdout } = await outcomeOf(spawn(node, [fixture('print-arguments.mjs'), ...args]));
  assert.deepEqual(JSON.parse(stdout), args);
});

test('cwd, env and argv0 reach the child', async () => {
  const cwd = scratch();
  const script = 'JSON.stringify([process.cwd(), process.env.GREETING, process.argv0])';
  const child = spawn(node, ['-p', script], { cwd, env: { GREETING: 'héj=1' }, argv0: 'my name' });
  assert.deepEqual(JSON.parse((await outcomeOf(child)).stdout), [cwd, 'héj=1', 'my name']);
});

test('megabytes pass through stdin and stdout unchanged', async () => {
  const bytes = randomBytes(3 * 2 ** 20);
  const child = spawn(node, CAT);
  child.stdin.end(bytes);
  const [echoed] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
  assert.ok(bytes.equals(echoed));
});

test('overlapped pipes carry data too', async () => {
  const child = spawn(node, CAT, { stdio: 'overlapped' });
  child.stdin.end('through');
  assert.equal((await outcomeOf(child)).stdout, 'through');
});

test('a file descriptor and an extra pipe can be stdio', async () => {
  const file = join(scratch(), 'out');
  const descriptor = openSync(file, 'w');
  const script = 'fs.writeSync(1, "to the file"); fs.writeSync(3, "to the pipe")';
  const child = spawn(node, ['-e', script], { stdio: ['ignore', descriptor, 'ignore', 'pipe'] });
  closeSync(descriptor);
  const [extra] = await Promise.all([text(child.stdio[3]), once(child, 'close')]);
  assert.deepEqual([readFileSync(file, 'utf8'), extra], ['to the file', 'to the pipe']);
});

test('one child’s stdout can be another’s stdin', async () => {
  const source = spawn(node, ['-p', '"handed over"']);
  const sink = spawn(node, CAT, { stdio: [source.stdout, 'pipe', 'pipe'] });
  assert.equal((await outcomeOf(sink)).stdout, 'handed over\n');
});

for (const serialization of ['json', 'advanced']) {
  test(`fork exchanges ${serialization} messages`, async () => {
    const child = fork(fixture('echo-messages.mjs'), [], { serialization, execArgv: [] });
    const message = serialization === 'json' ? { list: [1] } : new Map([[1n, 2]]);
    child.send(message);
    assert.deepEqual((await once(child, 'message'))[0], { echo: message, pid: child.pid });
    child.disconnect();
    assert.deepEqual(await child.exited, { code: 0, signal: null });
  });
}

if (windows) {
  test('sending a socket is refused, and the channel goes on working', async () => {
    const child = fork(fixture('echo-messages.mjs'), [], { execArgv: [] });
    assert.throws(() => child.send('m', new Socket()), { code: 'ERR_PROCGUARD_UNSUPPORTED' });
    child.send('next');
    assert.equal((await once(child, 'message'))[0].echo, 'next');
    await child.stop();
  });
}

test('exec runs a shell, and execFile reports a failure', async () => {
  assert.match((await promisify(exec)('echo one&& echo two')).stdout, /^one\r?\ntwo\r?\n$/);
  await assert.rejects(promisify(execFile)(node, ['-e', 'process.exit(4)']), { code: 4 });
});

test('a missing command or directory is an error that names it', async () => {
  const missing = spawn('no-such-program', ['a']);
  const [error] = await once(missing, 'error');
  assert.deepEqual([error.code, error.path, error.spawnargs], ['ENOENT', 'no-such-program', ['a']]);
  assert.equal(missing.kill(), false);

  const cwd = join(scratch(), 'absent');
  const [noDirectory] = await once(spawn(node, [], { cwd }), 'error');
  assert.equal(noDirectory.code, 'ENOENT');
  assert.ok(noDirectory.message.includes(cwd), noDirectory.message);
});

for (const [title, env] of [
  ['with an empty PATH', { PATH: '' }],
  ['where the host takes pipes only by name', { PROCGUARD_DISABLE: 'host-descriptors' }],
]) {
  test(`the main jobs work ${title}`, async () => {
    const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== 'PATH');
    const options = { env: { ...Object.fromEntries(others), ...env } };
    const { stdout, stderr } = await outcomeOf(plainSpawn(node, [fixture('tour.mjs')], options));
    assert.equal(stdout, 'done\n', stderr);
  });
}
