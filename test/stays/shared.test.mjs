// Shared programs are spared, and only they. test/stays/real tries the programs themselves.
import { once } from 'node:events';
import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reaper, run, spawn } from 'procguard';
import { afterEach, expect, test } from 'vitest';
import { childrenOf, parentOf } from '../gauntlet/inspect.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { LEAVES, leave, pidsIn, placeFor } from './fixtures.mjs';

afterEach(() => expect(reaper.list()).toEqual([]));

async function startedWith(line, cwd, options) {
  const child = spawn(`${line}\necho ready; exec sleep 600`, { ...options, shell: true, cwd });
  await once(child.stdout, 'data');
  return child;
}

// As ssh does: it starts a proxy, forks the master, and stays as a client. Its other child is one
// more client, which lends the master its own pipes.
const SSH = `import os, socket, subprocess, time
def note(name, pid): open(name + '.pid', 'w').write(str(pid))
proxy = subprocess.Popen(['sleep', '600'], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
lent = os.pipe(), os.pipe()
client = subprocess.Popen(['sleep', '600'], stdin=lent[0][0], stdout=lent[1][1])
os.close(lent[0][1]), os.close(lent[1][0])
note('proxy', proxy.pid), note('client', client.pid)
done, say = os.pipe()
if os.fork() == 0:
    open('/proc/self/comm', 'w').write('ssh')
    control = socket.socket(socket.AF_UNIX)
    control.bind('control'), control.listen()
    os.setsid()
    for stream in 0, 1, 2: os.dup2(os.open('/dev/null', os.O_RDWR), stream)
    note('master', os.getpid()), os.write(say, b'!'), time.sleep(600)
os.read(done, 1)`;

onLinux('by default', () => {
  test('a git in the foreground is not spared, in whichever session', async (context) => {
    const { cwd } = placeFor(context);
    writeFileSync(join(cwd, 'git'), '#!/bin/sh\n: >$2; sleep 600', { mode: 0o755 });
    const line = `./git gc a & setsid sh -c './git gc b; :' </dev/null >&- 2>&- &
      until [ -e a ] && [ -e b ]; do sleep 0.01; done`;
    const { spared, stopped } = await (await startedWith(line, cwd)).stop();
    expect(spared).toBeUndefined();
    expect(stopped.filter(({ name }) => name === 'git')).toHaveLength(2);
  });

  test("an ssh master's proxy is spared with it, and its client is not", async (context) => {
    const { cwd, pidOf } = placeFor(context);
    writeFileSync(join(cwd, 'ssh.py'), SSH);
    const { cleanup } = await run('python3', ['ssh.py'], { cwd });
    expect(pidsIn(cleanup.spared)).toEqual(['proxy', 'master'].map(pidOf));
    expect(pidsIn(cleanup.stopped)).toEqual([pidOf('client')]);
  });

  test.for([
    ['a browser', 'chromium', '', true],
    ['a browser under a driver', 'chromium', '--remote-debugging-pipe', false],
    ['an editor', 'code', '', true],
    ["an editor's language server", 'env ELECTRON_RUN_AS_NODE=1 code', '', false],
  ])('whether %s stays', async ([, command, flags, stays], context) => {
    const { cwd, pidOf } = placeFor(context);
    const program = `#!/bin/sh\necho $$ >it.pid; sleep 600`;
    writeFileSync(join(cwd, command.split(' ').at(-1)), program, { mode: 0o755 });
    const line = `PATH=.:$PATH setsid ${command} ${flags} </dev/null >&- 2>&- &
      until [ -s it.pid ]; do sleep 0.01; done`;
    const child = await startedWith(line, cwd);
    const it = pidOf('it');
    await until(() => childrenOf(it).length === 1);
    const [helper] = childrenOf(it);
    await child.stop();
    expect([it, helper].map(isAlive)).toEqual([stays, stays]);
    if (stays) process.kill(helper);
  });

  test("a browser's wrapper that goes on to start it headless ends", async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const wrapper = `#!/bin/sh
      [ $# = 0 ] || { : >headless; sleep 600; }
      echo $$ >it.pid; until [ -e go ]; do sleep 0.01; done; exec ./chromium --headless`;
    writeFileSync(join(cwd, 'chromium'), wrapper, { mode: 0o755 });
    const child = await startedWith('./chromium & until [ -s it.pid ]; do sleep 0.01; done', cwd);
    expect(await child.usage()).toMatchObject({ processes: 1 });
    writeFileSync(join(cwd, 'go'), '');
    await until(() => existsSync(join(cwd, 'headless')));
    expect([(await child.stop()).spared, isAlive(pidOf('it'))]).toEqual([undefined, false]);
  });

  test.for([false, true])(
    'what a launcher opens stays (through a shell: %s)',
    async (shell, context) => {
      const { cwd, pidOf } = placeFor(context);
      writeFileSync(join(cwd, 'xdg-open'), `#!/bin/sh\n${LEAVES.job}`, { mode: 0o755 });
      const { cleanup } = await run('./xdg-open', { cwd, shell });
      expect(pidsIn(cleanup.spared)).toEqual([pidOf('job')]);
    },
  );

  test("a clipboard's owner stays in a group too", async (context) => {
    const { cwd, pidOf } = placeFor(context);
    copyFileSync('/bin/sleep', join(cwd, 'xclip'));
    const line = `${leave('owner', 'sh', './xclip 600')}\n${LEAVES.job}`;
    const { cleanup } = await run(line, { cwd, shell: true, containment: 'group' });
    expect([cleanup.spared, cleanup.stopped].map(pidsIn)).toEqual([
      [pidOf('owner')],
      [pidOf('job')],
    ]);
    expect(isAlive(pidOf('owner'))).toBe(true);
  });

  test('a shared program counts against no cap', async (context) => {
    const { cwd, pidOf } = placeFor(context);
    const hog = `import os, time
os.setsid(), open('/proc/self/comm', 'w').write('watchman')
held = b'x' * (128 << 20)
open('hog.pid', 'w').write(str(os.getpid())), time.sleep(600)`;
    writeFileSync(join(cwd, 'hog.py'), hog);
    const line =
      'python3 hog.py </dev/null >/dev/null 2>&1 & until [ -s hog.pid ]; do sleep 0.01; done';
    const child = await startedWith(line, cwd, { resources: { memoryBytes: 64 << 20 } });
    expect(await child.usage()).toMatchObject({ processes: 1 });
    const { exceeded, spared } = await child.stop();
    expect([exceeded, pidsIn(spared)]).toEqual([undefined, [pidOf('hog')]]);
  });

  test.for([
    ['signalTree', (child) => child.signalTree('SIGKILL')],
    ['the death of the keeper', (child) => process.kill(parentOf(child.pid), 'SIGKILL')],
  ])('%s leaves a shared program too', async ([, end], context) => {
    const { cwd, pidOf } = placeFor(context);
    const child = await startedWith(`${LEAVES.shared}\n${LEAVES.daemon}`, cwd);
    end(child);
    expect(pidsIn((await child.ended).spared)).toEqual([pidOf('shared')]);
    expect(['shared', 'daemon'].map(pidOf).map(isAlive)).toEqual([true, false]);
  });
});
