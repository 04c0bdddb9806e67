// Where procguard's own functions differ from Node's on purpose, the preload must not.
import { expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { runHost } from '../helpers/hosts.mjs';
import { CTRL_C, openTerminal } from '../terminal/terminal.mjs';
import { makeProject, startNode } from './project.mjs';

const PRELOAD = ['--require', 'procguard/register'];
const PRELUDE = `
  const { spawn, spawnSync, execSync, execFileSync } = require('node:child_process');
  const print = (...values) => console.log(JSON.stringify(values));
  const viaBoth = (file, args, options) => {
    process.stdout.write(spawnSync(file, args, options).stdout);
    return spawn(file, args, options).stdout.pipe(process.stdout);
  };`;

const scripts = {
  'process group and session, with and without detached': `
    const own = fs.readFileSync('/proc/self/stat', 'utf8').split(' ').slice(4, 6).join(' ');
    const script = 'set -- $(cut -d " " -f 5,6 /proc/$$/stat); case "$*" in "' + own + '") echo shared;; "$$ $$") echo own;; esac';
    for (const detached of [false, true]) print(execSync(script, { detached }).toString());
    const next = (detached) => spawn(script, { shell: true, detached, stdio: 'inherit' });
    next(false).on('close', () => next(true));`,
  'sockets as stdio': `viaBoth('stat', ['-Lc', '%F', '/dev/stdin', '/dev/stdout', '/dev/stderr'])`,
  'a missing cwd': `
    print(spawnSync('true', { cwd: '/absent' }).error.message);
    spawn('true', { cwd: '/absent' }).on('error', (error) => print(error.message, error));`,
  'death by a real-time signal': `
    const { status, signal } = spawnSync('bash', ['-c', 'kill -RTMIN+1 $$']);
    spawn('bash', ['-c', 'kill -RTMIN+1 $$']).on('exit', (...end) => print(status, signal, end));`,
  'a child that ignores the signal of a timeout is waited for': `
    const script = 'trap "" TERM; kill -USR2 ' + process.pid + '; sleep 0.3; exit 5';
    process.on('SIGUSR2', () => child.kill());
    const child = spawn('sh', ['-c', script]).on('exit', print);`,
  'the properties of a child': `
    const child = spawn('true');
    print(Object.keys(child), child.constructor.name, 'stop' in child, child._handle.pid === child.pid);`,
  'the diagnostics channel and active resources': `
    diagnostics_channel.subscribe('child_process', ({ process }) => print(process.constructor.name));
    const count = () => process.getActiveResourcesInfo().filter((name) => name === 'ProcessWrap').length;
    spawn('true').on('close', () => setTimeout(() => print(count()), 1));
    print(count());`,
  'the handles of children that follow each other': `
    const count = () => process.getActiveResourcesInfo().filter((name) => name === 'ProcessWrap').length;
    const next = (left) => {
      const child = spawn(left === 2 ? '/absent' : 'true').on('error', ({ code }) => print(code));
      const { _handle } = child;
      print(count(), process._getActiveHandles().includes(child), _handle.constructor.name, _handle.hasRef());
      child.unref();
      print(count(), _handle.hasRef());
      child.ref();
      child.on('close', () => setTimeout(() => (print(count()), left && next(left - 1)), 1));
    };
    next(4);`,
  'a child and its async context are collected': `
    v8.setFlagsFromString('--expose-gc');
    const storage = new async_hooks.AsyncLocalStorage();
    const start = () => storage.run({}, () => [storage.getStore(), spawn('true')].map((value) => new WeakRef(value)));
    const collected = (references) => new Promise((resolve) => {
      const timer = setInterval(() => {
        vm.runInNewContext('gc')();
        if (references.every((reference) => !reference.deref())) resolve(clearInterval(timer));
      }, 5);
    });
    spawn('true').on('close', () => collected(start()).then(() => print('collected')));`,
  'the event loop’s list of handles': `
    const count = () => process.report.getReport().libuv.filter(({ type }) => type === 'tcp').length;
    spawn('true', { stdio: 'ignore' }).on('close', () => setTimeout(() => print(count()), 1));
    net.createServer().listen(0, '127.0.0.1').unref();`,
  'an unref()ed child does not hold the host': `
    const child = spawn('sh', ['-c', 'read never <&3'], { stdio: ['ignore', 'ignore', 'ignore', 'pipe'] });
    child.on('exit', print).unref();
    child.stdio[3].unref();
    print('done');`,
  'the environment and flags of a Node child': `
    const args = ['-p', 'JSON.stringify([process.env, process.execArgv.length])'];
    for (const env of [{}, { NODE_OPTIONS: '' }]) print(execFileSync(process.execPath, args, { env }).toString());
    viaBoth(process.execPath, args, { env: { NODE_OPTIONS: '--no-deprecation', A: 1 } });`,
  'the parent of a Node child': `
    viaBoth(process.execPath, ['-p', 'process.ppid === ' + process.pid]);`,
};

test.for(Object.keys(scripts))('%s', (name) => {
  const [guarded, plain] = [PRELOAD, []].map((flags) =>
    runHost(PRELUDE + scripts[name], { flags }),
  );
  expect(plain).toEqual({ status: 0, stdout: expect.stringMatching(/\w/), stderr: '' });
  expect(guarded).toEqual(plain);
});

test('a cluster serves from its workers, which know their parent', async (context) => {
  const project = makeProject(context, {
    'app.cjs': `const cluster = require('node:cluster');
      const net = require('node:net');
      if (cluster.isWorker) {
        net.createServer((socket) => socket.end('parent ' + process.ppid)).listen(0, '127.0.0.1');
      } else {
        cluster.fork().on('listening', ({ port }) => {
          net.connect(port, '127.0.0.1').on('end', () => cluster.disconnect()).pipe(process.stdout);
        });
      }`,
  });
  const host = startNode(context, project, [...PRELOAD, 'app.cjs']);
  expect(await host.finished()).toEqual({ code: 0, signal: null, output: `parent ${host.pid}` });
});

test('a child on pipes can open the terminal, and gets one Ctrl-C', async (context) => {
  const child =
    'trap "echo interrupted; exit 3" INT; echo ready >/dev/tty; while :; do sleep 0.05; done';
  const script = `process.on('SIGINT', () => {});
    child_process.exec('${child}', (error, stdout) => console.log('ended', String(error.code), stdout));`;
  const flags = ['--require', `${packageRoot}/dist/register.js`];
  const terminal = openTerminal(context, [process.execPath, [...flags, '-e', script]]);
  await terminal.read(/ready/);
  terminal.type(CTRL_C);
  await terminal.read(/ended 3 interrupted\r\n\r\n/);
});
