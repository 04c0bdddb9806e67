// Uses of the package that every runtime must get through, and then exit by itself.
import assert from 'node:assert/strict';
import { ChildProcess, spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import * as procguard from 'procguard';
import { GuardedStdioTransport } from 'procguard/mcp';
import treeKill from 'procguard/tree-kill';
import { isAlive, untilGone } from '../helpers/processes.mjs';

const { spawn, run } = procguard;
const WITH_CHILD = ['-c', 'sleep 600 & echo $!; wait'];
const firstNumber = async (child) => Number(String(await once(child.stdout, 'data')));

export const scenarios = {
  'import and require share one state'() {
    assert.equal(createRequire(import.meta.url)('procguard').reaper, procguard.reaper);
  },

  async 'spawn gives the pid, the streams, the status and the events'() {
    const child = spawn('sh', ['-c', 'echo $$; cat; echo problem >&2; exit 3']);
    const events = [];
    for (const name of ['spawn', 'exit', 'close']) child.on(name, () => events.push(name));
    const input = 'é'.repeat(500_000);
    child.stdin.end(input);
    const results = [text(child.stdout), text(child.stderr), once(child, 'close')];

    assert.deepEqual(await Promise.all(results), [
      `${child.pid}\n${input}`,
      'problem\n',
      [3, null],
    ]);
    assert.deepEqual(events, ['spawn', 'exit', 'close']);
    assert.ok(child instanceof ChildProcess);
    assert.equal(child.containment, 'tree');
  },

  async 'spawn takes cwd, env and an extra pipe'() {
    const stdio = ['ignore', 'inherit', 'inherit', 'pipe'];
    const child = spawn('/bin/sh', ['-c', 'echo $A $PWD >&3'], {
      cwd: '/',
      env: { A: 'a' },
      stdio,
    });
    assert.equal(await text(child.stdio[3]), 'a /\n');
  },

  async 'a change to process.env reaches the child'() {
    process.env.CHANGED = 'yes';
    assert.equal((await run('sh', ['-c', 'echo $CHANGED'])).stdout, 'yes\n');
  },

  async 'one child can be piped into another'() {
    const source = spawn('echo', ['through']);
    const sink = spawn('sh', ['-c', 'sleep 0.2; cat'], {
      stdio: [source.stdout, 'pipe', 'inherit'],
    });
    assert.equal(await text(sink.stdout), 'through\n');
  },

  async 'a missing command is an error event'() {
    const child = spawn('no-such-command');
    const [error] = await once(child, 'error');
    assert.deepEqual([error.code, error.path, child.kill()], ['ENOENT', 'no-such-command', false]);
  },

  async 'kill ends the tree'() {
    const child = spawn('sh', WITH_CHILD);
    const grandchild = await firstNumber(child);
    child.kill();
    assert.deepEqual(await child.exited, { code: null, signal: 'SIGTERM' });
    await child.ended;
    assert.equal(isAlive(grandchild), false);
  },

  'an unreferenced child does not hold the host'() {
    spawn('sleep', ['600'], { stdio: ['pipe', 'ignore', 'ignore'] }).unref();
    assert.equal(procguard.reaper.list().length, 1);
  },

  async 'exec can be promisified'() {
    assert.deepEqual(
      { ...(await promisify(procguard.exec)('echo hi')) },
      { stdout: 'hi\n', stderr: '' },
    );
  },

  async 'fork is refused, and wrap carries the channel instead'() {
    const echo = fileURLToPath(new URL('echo.mjs', import.meta.url));
    assert.throws(() => procguard.fork(echo), { code: 'ERR_PROCGUARD_UNSUPPORTED' });
    const { command, args } = procguard.wrap('node', [echo]);
    const stdio = ['ignore', 'inherit', 'inherit', 'ipc'];
    const child = plainSpawn(command, args, { stdio, serialization: 'json' });
    child.send({ hello: 1 });
    assert.deepEqual((await once(child, 'message'))[0], { hello: 1 });
    child.kill();
  },

  async 'run takes input and ends what is left'() {
    const result = await run('sh', ['-c', 'cat; sleep 600 & echo $!'], { input: 'pid ' });
    assert.match(result.stdout, /^pid \d+\n$/);
    assert.equal(isAlive(Number(result.stdout.slice(4))), false);
  },

  async 'run bounds time and output'() {
    const result = await run('yes', [], { timeout: 200, maxOutput: 1000 });
    assert.equal(result.outcome, 'timeout');
    assert.ok(result.stdout.length <= 1100);
    assert.equal((await run('no-such-command')).outcome, 'spawn-failed');
  },

  async 'run keeps the ends of a long text'() {
    const { stdout, droppedBytes } = await run('seq', ['1000000'], { maxOutput: 2 ** 22 });
    assert.equal(droppedBytes, 6_888_896 - 2 ** 22);
    assert.equal(stdout.length, 2 ** 22 + `\n[... ${droppedBytes} bytes omitted ...]\n`.length);
    assert.ok(stdout.startsWith('1\n2\n') && stdout.endsWith('\n999999\n1000000\n'));
  },

  async 'runSync and probe'() {
    assert.equal(procguard.runSync('cat', [], { input: 'same' }).stdout, 'same');
    const answer = await procguard.probe('echo', ['[1]'], { parse: JSON.parse, timeout: 30_000 });
    assert.deepEqual(answer, { ok: true, value: [1] });
  },

  async 'identities permit a signal only to the same process'() {
    const child = plainSpawn('sh', ['-c', 'echo 0; read line']);
    await firstNumber(child);
    const identity = procguard.identify(child.pid);
    const stranger = { ...identity, startMarker: procguard.identify(process.ppid).startMarker };
    assert.equal(procguard.signalProcess(stranger, 'SIGTERM'), 'different');
    assert.equal(procguard.signalProcess(identity, 'SIGKILL'), 'sent');
    assert.equal(await procguard.waitForExit(identity), true);
    assert.equal(procguard.checkIdentity(identity), 'gone');
  },

  async 'snapshots see the host and its descendants'() {
    const child = spawn('sh', WITH_CHILD);
    const grandchild = await firstNumber(child);
    const pids = (processes) => processes.map(({ pid }) => pid);
    const table = await procguard.listProcesses({ details: true });
    assert.equal(table.find(({ pid }) => pid === process.pid).executable, process.execPath);
    assert.deepEqual(pids(await procguard.descendants(child.pid)), [grandchild]);
    assert.ok(pids(procguard.listProcessesSync()).includes(grandchild));
    assert.deepEqual(new Set(pids(child.tree())), new Set([child.pid, grandchild]));
    await child.stop();
  },

  async "guard, wrap and tree-kill end the runtime's own children"() {
    const { command, args } = procguard.wrap('sh', WITH_CHILD);
    for (const [start, end] of [
      [['sh', WITH_CHILD], (child) => procguard.guard(child).stop()],
      [[command, args], (child) => child.kill('SIGKILL')],
      [['sh', WITH_CHILD], (child) => promisify(treeKill)(child.pid)],
    ]) {
      const child = plainSpawn(...start);
      const grandchild = await firstNumber(child);
      await end(child);
      await untilGone(child.pid, grandchild);
    }
  },

  async "a Worker's exit leaves the groups of the main thread alone"() {
    const child = spawn('cat', [], { containment: 'group' });
    await once(new Worker(new URL('short-worker.mjs', import.meta.url)), 'exit');
    child.stdin.end();
    assert.deepEqual(await child.exited, { code: 0, signal: null });
    assert.ok((await run('true', [], { containment: 'group' })).ok);
  },

  async 'the MCP transport carries messages'() {
    const transport = new GuardedStdioTransport({ command: 'cat', stderr: 'pipe' });
    const seen = [];
    transport.onmessage = transport.onerror = (each) => seen.push(each);
    await transport.start();
    await transport.send({ jsonrpc: '2.0', method: 'ping' });
    await transport.close();
    assert.deepEqual(seen, [{ jsonrpc: '2.0', method: 'ping' }]);
  },
};
