import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilities, run } from 'procguard';
import { beforeEach, describe, expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { need, needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { ask, BASH, bashEnv, jobFor, node, PROMPT, printed, sh, terminal } from './helpers.mjs';

const python = (script) => ['python3', ['-c', script]];
const isAsking = async (job, timeout) => (await job.waitFor({ prompt: true, timeout })).met;

// Longer than the quiet after which one that polls can count.
const A_WHILE = 800;

const asking = {
  "bash's read": ['bash', ['-c', 'printf "Name? "; read name; echo "got $name"']],
  'a read with a timeout': ['bash', ['-c', 'printf "Name? "; read -t 600 name; echo "got $name"']],
  "Python's input": python('print("got", input("Name? "))'),
  "Python's poll": python(
    'import select; print("Name? ", end="", flush=True); p = select.poll(); p.register(0); p.poll(); print("got", input())',
  ),
  "Node's readline": node(`
    const lines = readline.createInterface(process.stdin, process.stdout);
    lines.question('Name? ', (name) => { console.log('got', name); process.exit(); });`),
  'a reader in another session': sh(
    `printf "Name? "; setsid -w sh -c 'read name; echo "got $name"'`,
  ),
  'a grandchild': sh('printf "Name? "; echo "got $(head -n 1)"'),
};

const notAsking = {
  sleep: sh('echo ready; sleep 600'),
  'a busy program': sh('echo ready; while :; do :; done'),
  'a server': node("net.createServer().listen(0, '127.0.0.1', () => console.log('ready'))"),
  'a reader of another pipe': sh('(echo ready; sleep 600) | cat'),
  'an event loop that has finished its line': node("process.stdin.resume(); console.log('ready')"),
  'an event loop that has set a title after its line': node(
    String.raw`process.stdin.resume(); fs.writeSync(1, 'ready\n\x1b]0;my title\x07')`,
  ),
};

beforeEach((context) =>
  need(context, capabilities().promptDetection, 'prompts cannot be seen here'),
);

describe.for([
  ['pipes', {}],
  ['a terminal', { terminal }],
])('on %s', ([, options]) => {
  test.for(Object.keys(asking))('%s asks, and its question can be read', async (name, context) => {
    if (asking[name][0] === 'python3') needProgram(context, 'python3');
    const job = jobFor(context, asking[name], options);
    expect(await isAsking(job)).toBe('prompt');
    expect(job.read().text).toContain('Name? ');
    job.write('Ada\n');
    // The prompt that has been answered is not met again.
    expect(await isAsking(job)).toBe('ended');
    expect(job.read().text).toContain('got Ada');
  });

  test.for(Object.keys(notAsking))('%s does not', async (name, context) => {
    const job = jobFor(context, notAsking[name], options);
    await printed(job, 'ready');
    expect(await isAsking(job, name.includes('event loop') ? A_WHILE : 150)).toBe('timeout');
  });

  test('the one that asks is named', async (context) => {
    const job = jobFor(context, sh('sleep 600 & head -n 1; exit'), options);
    const { prompt } = await job.waitFor({ prompt: true });
    const { pid } = job.tree().find(({ name }) => name === 'head');
    expect(prompt).toEqual({ pid, name: 'head', secret: false });
  });

  test('a relay that has printed nothing does not', async (context) => {
    const relay = 'process.stdin.setRawMode?.(true); process.stdin.resume()';
    expect(await isAsking(jobFor(context, node(relay), options), 2 * A_WHILE)).toBe('timeout');
  });

  test('a program does not while it works between two questions', async (context) => {
    const script = `
      const ask = async (question) => {
        const lines = readline.promises.createInterface(process.stdin, process.stdout);
        return lines.question(question).finally(() => lines.close());
      };
      ask('Name? ').then(async () => {
        console.log('installing');
        await timers.promises.setTimeout(${A_WHILE});
        await ask('Overwrite? ');
      });`;
    const job = jobFor(context, node(script), options);
    expect(await isAsking(job)).toBe('prompt');
    await job.write('Ada\n');
    expect(await isAsking(job)).toBe('prompt');
    expect(job.read().text).toContain('Overwrite? ');
  });

  test('a spinner does not, until it has stopped', async (context) => {
    const script = `
      process.stdin.setRawMode?.(true);
      process.stdin.resume();
      let left = 15;
      const spin = () => process.stdout.write(left-- > 0 ? '\\r-' : 'Name? ') && left >= 0 && setTimeout(spin, 50);
      spin();`;
    const job = jobFor(context, node(script), options);
    expect(await isAsking(job)).toBe('prompt');
    expect(job.read().text).toContain('Name? ');
  });

  test('one that begins to wait long after the first look does', async (context) => {
    const job = jobFor(context, ['bash', ['-c', 'read -t 0.5 <> <(:); read name']], options);
    expect(await isAsking(job)).toBe('prompt');
  });

  test('a compiler at work does not', async (context) => {
    needProgram(context, 'cc');
    const job = jobFor(context, sh('echo "#include <stdio.h>" | cc -fsyntax-only -xc -'), options);
    expect([await isAsking(job), (await job.result).ok]).toEqual(['ended', true]);
  });

  test('a question that follows megabytes has arrived when it is met', async (context) => {
    const job = jobFor(context, sh('seq 400000; printf "Name? "; read name'), options);
    expect(await isAsking(job)).toBe('prompt');
    expect(job.read().text.slice(-6)).toBe('Name? ');
  });
});

test.for([
  ['on /dev/tty', ''],
  // Only root may look at a process that is not dumpable, as one that is set-user-id is not.
  ['of a hidden process', 'import ctypes; ctypes.CDLL(None).prctl(4, 0); '],
])('a password prompt %s asks, and the answer is not echoed', async ([, hide], context) => {
  needProgram(context, 'python3');
  const script = `${hide}import getpass; print(len(getpass.getpass("Password: ")))`;
  const job = jobFor(context, python(script), { terminal });
  await printed(job, 'Password: ');
  expect((await job.waitFor({ prompt: true })).prompt).toMatchObject({
    pid: job.pid,
    secret: true,
  });
  await job.write('secret\r');
  expect((await job.result).stdout).toBe('Password: \r\n6\r\n');
});

test.for([
  ['read -s', true],
  ['read -s -t 600', true],
  ['read -s -n 1', false],
  ['read -e', false],
])('with %s, secret is %s', async ([read, secret], context) => {
  const job = jobFor(context, ['bash', ['-c', `${read} -p 'Word? '`]], { terminal, env: bashEnv });
  expect((await job.waitFor({ prompt: true })).prompt).toEqual({
    pid: job.pid,
    name: 'bash',
    secret,
  });
});

test('a hidden process asks, with the echo on, only while it reads', async (context) => {
  needProgram(context, 'python3');
  const script =
    'import ctypes, time; ctypes.CDLL(None).prctl(4, 0); input("Name? "); time.sleep(600)';
  const job = jobFor(context, python(script), { terminal });
  await printed(job, 'Name? ');
  expect((await job.waitFor({ prompt: true })).prompt).toMatchObject({
    pid: job.pid,
    secret: false,
  });
  await job.write('Ada\r');
  expect(await isAsking(job, 150)).toBe('timeout');
});

test('a background job does not ask', async (context) => {
  const script = `set -m; "$0" -e 'process.stdin.resume(); fs.writeSync(1, "Name? ")' & sleep 600`;
  const job = jobFor(context, ['bash', ['-c', script, process.execPath]], { terminal });
  await printed(job, 'Name? ');
  expect(await isAsking(job, A_WHILE)).toBe('timeout');
});

test("a reader of another terminal's /dev/tty does not ask", async (context) => {
  needProgram(context, 'python3');
  const script = `import os, time
pid, master = os.forkpty()
if pid == 0: print("ready"); open("/dev/tty").read()
print(os.read(master, 99).decode(), flush=True); time.sleep(600)`;
  const job = jobFor(context, python(script), { terminal });
  await printed(job, 'ready');
  expect(await isAsking(job, 150)).toBe('timeout');
});

test("Python's own prompt asks, after each answer", async (context) => {
  needProgram(context, 'python3');
  const env = { ...bashEnv, HOME: scratchDirectory(context) };
  const job = jobFor(context, ['python3', ['-I', '-q']], { terminal, env });
  expect(await isAsking(job)).toBe('prompt');
  await job.write('import time; time.sleep(0.7); 6 * 7\r');
  expect(await isAsking(job)).toBe('prompt');
  expect(job.read().text).toMatch(/42.*>>> /s);
});

test('vi asks', async (context) => {
  needProgram(context, 'vi');
  const job = jobFor(context, ['vi', ['-u', 'NONE', '-i', 'NONE', '-n']], {
    terminal,
    env: bashEnv,
  });
  expect(await isAsking(job)).toBe('prompt');
});

test('a shell asks only while no command of its own runs', async (context) => {
  const job = jobFor(context, BASH, { terminal, env: bashEnv });
  expect(await isAsking(job)).toBe('prompt');
  await ask(job, `sh -c 'echo $((6 * 7)); exec sleep 600'\r`, '42');
  expect(await isAsking(job, 150)).toBe('timeout');
  await ask(job, '\x03', PROMPT);
  expect(await isAsking(job)).toBe('prompt');
});

test('where waits cannot be seen, capabilities() says so and none is met', async () => {
  const script = `
    const { capabilities, startJob } = require('procguard');
    const job = startJob('sh', ['-c', 'echo ready; read _']);
    job.waitFor({ output: 'ready' })
      .then(() => job.waitFor({ prompt: true, timeout: 150 }))
      .then(({ met }) => console.log(met, capabilities().promptDetection, capabilities().limits))
      .then(() => job.stop());`;
  const env = { ...process.env, PROCGUARD_DISABLE: 'syscall-file' };
  const { stdout } = await run(...node(script), { cwd: packageRoot, env, check: true });
  expect(stdout).toMatch(/^timeout false .*prompt is never met/s);
});

test("waits cannot be seen where /proc has another processor's calls", async (context) => {
  needNamespace(context);
  const foreign = join(scratchDirectory(context), 'syscall');
  writeFileSync(foreign, '9999 0x3 0x0 0x100 0x0 0x0 0x0 0x0 0x0\n');
  const host = node("console.log(String(require('procguard').capabilities().promptDetection))");
  const script = 'mount --bind "$0" /proc/$$/task/$$/syscall && exec "$@"';
  const command = inNamespace('sh', ['-c', script, foreign, ...host.flat()]);
  expect((await run(...command, { cwd: packageRoot, check: true })).stdout).toBe('false\n');
});
