// What the preload adds to Node: whose tree is ended, and when.
import * as node from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { guardAll, reaper } from 'procguard';
import { describe, expect, test } from 'vitest';
import { FAMILY, startedBy } from '../helpers/hosts.mjs';
import { isAlive, killAfterTest, untilGone } from '../helpers/processes.mjs';
import { killAndSettle, makeProject, PRELOAD, startNode } from './project.mjs';

function hook(context, options) {
  const hooks = guardAll(options);
  context.onTestFinished(async () => {
    hooks[Symbol.dispose]();
    await reaper.stopAll({ gracePeriod: 0 });
  });
  return hooks;
}

async function startFamily(script, options) {
  const child = node.spawn('sh', ['-c', script], options);
  const [line] = await once(child.stdout, 'data');
  return { child, grandchild: Number(/(\d+)\n/.exec(line)[1]) };
}

describe('while the host lives', () => {
  const POLITE = `trap 'exit 0' TERM; ${FAMILY}`;
  test.for([
    ['kill()', POLITE, (child) => child.kill()],
    ['process.kill()', POLITE, (child) => process.kill(child.pid)],
    ['a signal from elsewhere', FAMILY, (child) => node.execSync(`kill -USR1 ${child.pid}`)],
  ])('the rest of a tree follows a leader that ends by %s', async ([, script, end], context) => {
    hook(context);
    const { child, grandchild } = await startFamily(script);
    expect(isAlive(grandchild)).toBe(true);
    end(child);
    await once(child, 'close');
    await untilGone(grandchild);
  });

  test('so it does after the limit of a synchronous call', (context) => {
    hook(context);
    const { error, stdout } = node.spawnSync('sh', ['-c', FAMILY], { maxBuffer: 1 });
    expect(error.code).toBe('ENOBUFS');
    expect(`${stdout}`.match(/\d+/g).map(Number).map(isAlive)).toEqual([false, false]);
  });

  test('what a leader leaves when it exits by itself runs on', async (context) => {
    hook(context, { gracePeriod: 0 });
    const child = node.spawn('sh', ['-c', '(read word <&3; echo $word) & read first'], {
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    process.kill(child.pid, 0);
    child.stdin.write('\n');
    await once(child, 'exit');
    child.stdio[3].write('still here\n');
    expect(await text(child.stdout)).toBe('still here\n');
  });

  test('kill() goes to the leader alone, and sets no deadline', async (context) => {
    hook(context, { gracePeriod: 0 });
    const { child, grandchild } = await startFamily(`trap 'echo heard' TERM; ${FAMILY}; wait`);
    child.kill();
    await once(child.stdout, 'data');
    node.execSync('sleep 0.1');
    expect([child.pid, grandchild].map(isAlive)).toEqual([true, true]);
  });
});

describe('options', () => {
  const labels = () => reaper.list().map(({ label }) => label);
  const sleep = () => node.spawn('sleep', ['600']);

  test('a policy sees each command, and may change its options or leave it to Node', (context) => {
    const seen = [];
    const answers = { 601: false, 602: { label: 'own' } };
    const policy = (command) => {
      seen.push(command);
      node.execSync('true');
      return answers[command.args[0]];
    };
    hook(context, { label: 'common', policy });
    const children = ['600', '601', '602'].map((time) => node.spawn('sleep', [time]));
    expect(seen).toEqual(['600', '601', '602'].map((time) => ({ file: 'sleep', args: [time] })));
    const held = children.map(({ pid }) =>
      reaper.list().find(({ identity }) => identity.pid === pid),
    );
    children[1].kill();
    expect(held.map((guard) => guard?.label)).toEqual(['common', undefined, 'own']);
  });

  test('the latest call decides, and disposal undoes it but leaves its trees guarded', (context) => {
    const { spawn } = node.ChildProcess.prototype;
    const [first, second] = ['first', 'second'].map((label) => hook(context, { label }));
    sleep();
    second[Symbol.dispose]();
    second[Symbol.dispose]();
    sleep();
    first[Symbol.dispose]();
    sleep().kill();
    expect(labels()).toEqual(['second', 'first']);
    expect(node.ChildProcess.prototype.spawn).toBe(spawn);
  });

  test.for([
    [null, /options/],
    [{ policy: 1 }, /options\.policy/],
    [{ gracePeriod: -1 }, /options\.gracePeriod/],
  ])('%o is refused at once', ([options, message]) => {
    expect(() => guardAll(options)).toThrow(message);
  });

  test.for([true, null, Promise.resolve(false)])(
    'a policy may not answer %o',
    (answer, context) => {
      hook(context, { policy: () => answer });
      expect(sleep).toThrow(/options\.policy\(\)/);
      expect(() => node.execSync('true')).toThrow(/options\.policy\(\)/);
      expect(labels()).toEqual([]);
    },
  );
});

describe('when the host ends', () => {
  // Each says `started <pid>` on descriptor 3, and goes on as a sleep.
  const SAY = 'echo "started $$" >&3; exec sleep 600';
  const files = {
    say: `#!/bin/sh\n${SAY}`,
    'xdg-open': `#!/bin/sh\n[ "$1" = --version ] && exit\n${SAY}`,
    watchman: '#!/bin/sh\nmkfifo never; echo "started $$" >&3; read line <never',
    'detach.cjs': `const stdio = ['ignore', 'ignore', 'ignore', 3];
      require('node:child_process').spawn('say', { detached: true, stdio });`,
    'wl-copy': '#!/bin/sh\nsay &',
  };
  const stdio = "stdio: ['ignore', 'ignore', 'ignore', 1]";

  test.for([
    ['a leftover', `spawn('say &', { shell: true, ${stdio} })`, false],
    ['a child that is only unref()ed', `spawn('say', { ${stdio} }).unref()`, false],
    ['a child that is only detached', `spawn('say', { detached: true, ${stdio} })`, false],
    [
      'a new session that keeps a pipe',
      `spawn('setsid say >&3 &', { shell: true, ${stdio} })`,
      false,
    ],
    [
      'a command that follows a launcher',
      `spawn('xdg-open --version; say', { shell: true, ${stdio} })`,
      false,
    ],
    ['a child that is both', `spawn('say', { detached: true, ${stdio} }).unref()`, true],
    ['a daemon', `spawn('setsid say &', { shell: true, ${stdio} })`, false],
    ['the daemon of a synchronous call', `execSync('setsid say &', { ${stdio} })`, false],
    ['what a child has detached', `spawn(process.execPath, ['detach.cjs'], { ${stdio} })`, false],
    ['a shared daemon', `execSync('setsid watchman &', { ${stdio} })`, true],
    ['a launcher', `spawn('xdg-open', ['page'], { ${stdio} })`, true],
    ['a launcher in a shell', `spawn('xdg-open "a;b" 2>&1', { shell: true, ${stdio} })`, true],
    ['what a launcher leaves', `spawn('wl-copy', { ${stdio} })`, true],
  ])('%s', async ([, call, stays], context) => {
    const project = makeProject(context, files);
    const script = `child_process.${call}; setInterval(() => {}, 60_000)`;
    const PATH = `${project}:${process.env.PATH}`;
    const host = startNode(context, project, [...PRELOAD, '-e', script], { PATH });
    const [pid] = await startedBy(host);
    killAfterTest(context, pid);
    await killAndSettle(host);
    expect(isAlive(pid)).toBe(stays);
  });
});
