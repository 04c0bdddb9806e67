// Each scenario runs under node:child_process and under both containments, and must see the same.

import { AsyncLocalStorage } from 'node:async_hooks';
import * as node from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  closeSync,
  createWriteStream,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import * as procguard from 'procguard';
import { describe, expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { errorShape, observe, withOptions } from './observe.mjs';

const echoMessages = fileURLToPath(new URL('fixtures/echo-messages.cjs', import.meta.url));
const sh = (api, script, options) => api.spawn('sh', ['-c', script], options);

function writeScript(path, content, mode = 0o755) {
  writeFileSync(path, content);
  chmodSync(path, mode);
  return path;
}

const spawning = {
  'output and exit code': (api) => observe(sh(api, 'echo out; echo err >&2; exit 7')),
  'death by a signal': (api) => observe(sh(api, 'kill -USR2 $$')),
  'the pid is the command’s': async (api) => {
    const child = sh(api, 'echo $$');
    const { pid } = child;
    return Number(await text(child.stdout)) === pid;
  },
  'arguments of any kind': (api) =>
    text(api.spawn('printf', ['[%s]', '', 'a b', 'é\n', 5, null], {}).stdout),
  'cwd as a string or URL': (api, dir) =>
    Promise.all([dir, pathToFileURL(dir), ''].map((cwd) => observe(api.spawn('pwd', [], { cwd })))),
  'a file relative to cwd': (api, dir) => {
    writeScript(join(dir, 'tool'), '#!/bin/sh\necho found');
    return observe(api.spawn('./tool', [], { cwd: dir }));
  },
  'env, with inherited, undefined and numeric values': (api) => {
    const env = Object.assign(Object.create({ INHERITED: 'yes' }), {
      A: undefined,
      B: 1,
      C: null,
      D: '',
    });
    return observe(api.spawn('/usr/bin/env', [], { env }));
  },
  'PATH comes from the child’s env, past a denied entry': (api, dir) => {
    for (const [folder, mode] of [
      ['denied', 0o644],
      ['allowed', 0o755],
    ]) {
      mkdirSync(join(dir, folder), { recursive: true });
      writeScript(join(dir, folder, 'tool'), `#!/bin/sh\necho ${folder}`, mode);
    }
    return observe(
      api.spawn('tool', [], { env: { PATH: `/absent:${dir}/denied:${dir}/allowed` } }),
    );
  },
  'no PATH at all': (api) => observe(api.spawn('env', [], { env: {} })),
  'a script with no #! line': (api, dir) =>
    observe(api.spawn(writeScript(join(dir, 'bare'), 'echo "$1"'), ['one'], {})),
  argv0: (api) => observe(api.spawn('sh', ['-c', 'echo $0'], { argv0: 'other' })),
  shell: (api) =>
    Promise.all(
      [true, '/bin/bash'].map((shell) => observe(api.spawn('echo $0 $((1 + 2))', [], { shell }))),
    ),
  'uid and gid': (api) => {
    const id =
      process.getuid() === 0
        ? { uid: 65534, gid: 65533 }
        : { uid: process.getuid(), gid: process.getgid() };
    return observe(api.spawn('id', [], id));
  },
  'no signal is blocked or ignored, and no descriptor leaks': (api) =>
    Promise.all([
      observe(api.spawn('grep', ['-E', '^Sig(Blk|Ign)', '/proc/self/status'], {})),
      observe(api.spawn('ls', ['/proc/self/fd'], {})),
    ]),
  'a missing command': (api) => observe(api.spawn('procguard-absent', ['x'], {})),
  'a file that may not be executed': (api, dir) =>
    observe(api.spawn(writeScript(join(dir, 'plain'), '', 0o644), [], {})),
  'a directory as the command': (api, dir) => observe(api.spawn(dir, [], {})),
  'input for a command that failed to spawn': (api) => {
    const child = api.spawn('procguard-absent', [], {});
    child.stdin.end('lost');
    return observe(child);
  },
  timeout: (api) => observe(api.spawn('sleep', ['60'], { timeout: 20, killSignal: 'SIGHUP' })),
  'abort, before and after the start': (api) => {
    const controller = new AbortController();
    const results = [AbortSignal.abort('early'), controller.signal].map((signal) =>
      observe(api.spawn('sleep', ['60'], { signal })),
    );
    setImmediate(() => controller.abort('late'));
    return Promise.all(results);
  },
  'kill, before and after the exit': async (api) => {
    const results = [];
    for (const signal of [undefined, 'SIGKILL', 'sigint', 1]) {
      const child = api.spawn('sleep', ['60'], {});
      results.push(child.kill(signal), await observe(child), child.kill(), child.kill(0));
    }
    return results;
  },
  'the async context': (api) => {
    const storage = new AsyncLocalStorage();
    const child = storage.run('kept', () => api.spawn('true', [], {}));
    return new Promise((resolve) => child.on('exit', () => resolve(storage.getStore())));
  },
};

const stdio = {
  'a megabyte through stdin': async (api) => {
    const child = api.spawn('wc', ['-c'], {});
    child.stdin.end(Buffer.alloc(2 ** 20));
    return observe(child);
  },
  ignore: (api) => observe(sh(api, 'cat; echo lost', { stdio: 'ignore' })),
  inherit: (api) =>
    observe(sh(api, 'readlink /proc/self/fd/2', { stdio: [null, 'overlapped', 'inherit'] })),
  'descriptors and file streams': async (api, dir) => {
    const input = openSync(writeScript(join(dir, 'in'), 'from a file'), 'r');
    const output = createWriteStream(join(dir, 'out'));
    await once(output, 'open');
    const seen = await observe(api.spawn('cat', [], { stdio: [input, output, process.stderr] }));
    closeSync(input);
    output.close();
    return [seen, readFileSync(join(dir, 'out'), 'utf8')];
  },
  'descriptors that trade places': (api) =>
    observe(sh(api, 'readlink /proc/$$/fd/2 /proc/$$/fd/4 >&3', { stdio: [2, 0, 1, 'pipe', 2] })),
  'extra slots, both ways, with a gap': (api) => {
    const child = sh(api, 'read word <&4; echo $word >&4; ls /proc/$$/fd', {
      stdio: ['ignore', 'pipe', 'pipe', null, 'pipe'],
    });
    child.stdio[4].write('hello\n');
    return observe(child);
  },
  'one child’s output as another’s input': async (api) => {
    const results = [];
    for (const first of [node, api]) {
      const source = first.spawn('sh', ['-c', 'read go; echo piped'], {});
      const sink = sh(api, 'read go <&3; cat', { stdio: [source.stdout, 'pipe', 'pipe', 'pipe'] });
      source.stdin.end();
      await once(source, 'exit');
      sink.stdio[3].write('\n');
      results.push(await observe(sink));
      source.stdout.destroy();
    }
    return results;
  },
  'close waits for a descendant that holds the output': (api) =>
    observe(sh(api, '(sleep 0.1; echo late) & echo early')),
  'output that nobody reads': (api) => once(sh(api, 'echo unread'), 'close'),
};

const forking = {
  'messages in order, then disconnect': async (api) => {
    const child = api.fork(pathToFileURL(echoMessages), ['argument'], { silent: true });
    for (const message of ['one', { two: 2 }, 'bye']) child.send(message);
    return [child.connected, await observe(child), child.connected];
  },
  'advanced serialization': (api) => {
    const child = api.fork(echoMessages, [], { serialization: 'advanced', stdio: 'pipe' });
    for (const message of [new Map([[1n, Buffer.from('b')]]), 'bye']) child.send(message);
    return observe(child);
  },
  'a channel in any slot': (api) => {
    const child = api.spawn(process.execPath, [echoMessages], { stdio: ['ipc', 'pipe', 'pipe'] });
    child.send('bye');
    return observe(child);
  },
  'a socket sent to the child': async (api, dir) => {
    const child = api.fork(echoMessages, [], { silent: true });
    const server = createServer((socket) => child.send('socket', socket)).listen(
      join(dir, 'socket'),
    );
    const greeting = await text(connect(join(dir, 'socket')));
    server.close();
    child.disconnect();
    return [greeting, await once(child, 'exit')];
  },
};

const settled = (start) =>
  new Promise((resolve) =>
    start((error, ...output) => resolve([error && errorShape(error), ...output])),
  );

const executing = {
  success: (api) => settled((done) => api.exec('echo out; echo err >&2', {}, done)),
  failure: (api) => settled((done) => api.execFile('sh', ['-c', 'echo why >&2; exit 3'], {}, done)),
  'a missing file': (api) => settled((done) => api.execFile('procguard-absent', ['x'], {}, done)),
  encodings: (api) =>
    Promise.all(
      ['buffer', null, undefined, 'hex', 'unknown'].map((encoding) =>
        settled((done) => api.exec('echo é', { encoding }, done)),
      ),
    ),
  maxBuffer: (api) => settled((done) => api.exec('echo too much', { maxBuffer: 3 }, done)),
  timeout: (api) =>
    settled((done) => api.execFile('sleep', ['60'], { timeout: 20, killSignal: 'SIGKILL' }, done)),
  abort: (api) =>
    settled((done) => api.execFile('sleep', ['60'], { signal: AbortSignal.abort('no') }, done)),
};

describe.for(['tree', 'group'])('under %s, the same as Node', (containment) => {
  const ours = withOptions(procguard, { containment });
  describe.for(Object.entries({ spawning, stdio, forking, executing }))('%s', ([, scenarios]) => {
    test.for(Object.keys(scenarios))('%s', async (name, context) => {
      const directory = scratchDirectory(context);
      expect(await scenarios[name](ours, directory)).toEqual(
        await scenarios[name](node, directory),
      );
      await Promise.all(procguard.reaper.list().map((guard) => guard.ended));
    });
  });
});

test('exec and execFile work with util.promisify, as Node’s do', async () => {
  const attempt = async (api) => {
    const passing = promisify(api.exec)('echo yes');
    const failing = promisify(api.execFile)('sh', ['-c', 'echo no; exit 2']).catch(errorShape);
    return [passing.child instanceof node.ChildProcess, await passing, await failing];
  };
  expect(await attempt(procguard)).toEqual(await attempt(node));
});
