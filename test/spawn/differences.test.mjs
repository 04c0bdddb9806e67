// Where spawn does better than Node on purpose. docs/spawning.md lists these.
import { ChildProcess, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, copyFileSync, openSync, realpathSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { reaper, spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

describe.for(['tree', 'group'])('%s', (containment) => {
  test('a missing cwd is named, in an error of Node’s shape', async () => {
    const [error] = await once(
      spawn('true', ['x'], { containment, cwd: '/absent/directory' }),
      'error',
    );
    expect(error.message).toContain('"/absent/directory"');
    expect(error).toMatchObject({
      code: 'ENOENT',
      syscall: 'spawn true',
      path: 'true',
      spawnargs: ['x'],
    });
  });

  test('a child that failed to spawn has nobody to signal', async () => {
    const child = spawn('procguard-absent', { containment }).on('error', () => {});
    expect(child).toBeInstanceOf(ChildProcess);
    const attempts = [
      child.kill(),
      child.kill('SIGKILL'),
      child.kill('SIGUSR2'),
      child.signalTree('SIGTERM'),
    ];
    expect(attempts).toEqual([false, false, false, false]);
    expect([child.pid, child.identity, child.killed, child.tree()]).toEqual([
      undefined,
      undefined,
      false,
      [],
    ]);
    expect(await child.stop()).toEqual({ stopped: [], survivors: [], forced: false });
    expect(await child.exited).toEqual({ code: -2, signal: null });
    expect(reaper.list()).toEqual([]);
  });

  test('the child can open /dev/stdin, /dev/stdout and /dev/stderr', async () => {
    const child = spawn('sh', ['-c', 'cat /dev/stdin > /dev/stdout; echo err > /dev/stderr'], {
      containment,
    });
    child.stdin.end('in');
    expect(await Promise.all([text(child.stdout), text(child.stderr)])).toEqual(['in', 'err\n']);
    await child.ended;
  });

  test('a child that has already exited still has an identity with its executable', async () => {
    for (let attempt = 0; attempt < 100; attempt++) {
      const child = spawn('true', { containment });
      await child.ended;
      expect(child.identity).toMatchObject({
        pid: child.pid,
        executable: realpathSync('/bin/true'),
      });
    }
  });

  test('death by a real-time signal is no success', async () => {
    const { exited } = spawn('bash', ['-c', 'kill -RTMIN+1 $$'], { containment });
    expect(await exited).toEqual({ code: null, signal: 'SIGRTMIN+1' });
  });

  test('the signal option still ends leftovers after the leader’s exit', async () => {
    const controller = new AbortController();
    const { signal } = controller;
    const child = spawn('sh', ['-c', 'sleep 60 & echo $!'], { containment, signal });
    const [[line]] = await Promise.all([once(child.stdout, 'data'), child.exited]);
    controller.abort();
    expect((await child.ended).stopped).toContainEqual({
      pid: Number(line),
      name: expect.any(String),
    });
    expect(isAlive(Number(line))).toBe(false);
  });

  test('a busy file is tried three times, 5 and 10 ms apart', (context) => {
    needProgram(context, 'strace');
    const directory = scratchDirectory(context);
    const busy = join(directory, 'busy');
    copyFileSync('/bin/true', busy);
    const writer = openSync(busy, 'r+');
    const script = `try { require('procguard').spawn(process.argv[1], { containment: '${containment}' }) }
      catch (error) { console.log(error.code) }`;
    const trace = execFileSync(
      'strace',
      [
        '-fqq',
        '-o',
        '|cat',
        '-e',
        'trace=execve,?poll,ppoll',
        process.execPath,
        '-e',
        script,
        busy,
      ],
      { encoding: 'utf8' },
    );
    closeSync(writer);
    expect(trace).toMatch(/^ETXTBSY$/m);
    const steps = trace.matchAll(
      /execve\("[^"]*busy"|poll\(NULL, 0, (?:\{tv_sec=0, tv_nsec=)?(5|10)/g,
    );
    expect([...steps].map(([, pause]) => pause ?? 'exec')).toEqual([
      'exec',
      '5',
      'exec',
      '10',
      'exec',
    ]);
  });
});

test('importing does nothing, and import and require share one state', () => {
  const script = `
    import { createRequire } from 'node:module';
    import { readFileSync } from 'node:fs';
    const look = () => JSON.stringify([process.eventNames().map((name) => process.listenerCount(name)),
      readFileSync('/proc/self/status', 'utf8').match(/SigCgt.*/), readFileSync('/proc/self/maps', 'utf8').includes('procguard.node')]);
    const before = look();
    const imported = await import('procguard');
    const unchanged = look() === before;
    const child = imported.spawn('true');
    console.log(unchanged, createRequire(import.meta.url)('procguard').reaper.list()[0].identity.pid === child.pid);`;
  expect(
    execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }),
  ).toBe('true true\n');
});

test.for([false, true])(
  'a NUL in an argument that is no string is refused (shell: %s)',
  (shell) => {
    for (const argument of [['a\0--b'], Buffer.from('a\0--b')]) {
      expect(() => spawn('true', [argument], { shell })).toThrow(/args\[0\].*null bytes/);
    }
  },
);

test('a TLS socket as stdio is refused before anything starts', async (context) => {
  const path = join(scratchDirectory(context), 'socket');
  const server = createServer((peer) => peer.on('error', () => {}).resume()).listen(path);
  const socket = connect({ path });
  context.onTestFinished(() => {
    socket.destroy();
    server.close();
  });
  await once(socket, 'connect');
  const before = reaper.list().length;
  expect(() => spawn('true', { stdio: [socket] })).toThrow(/stdio/);
  expect(reaper.list()).toHaveLength(before);
});
