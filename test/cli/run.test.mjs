import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { kill, posix, start } from '../ledger/helpers.mjs';
import { CLI, cli, finished, startCli } from './helpers.mjs';

const node = (program, ...args) => ['--', process.execPath, '-e', program, '--', ...args];
const DEAF = "process.on('SIGTERM', () => {}); setTimeout(() => {}, 1e5); console.log(process.pid)";
const ESCAPEE = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(DEAF)}], { detached: true, stdio: ['ignore', 1, 'ignore'] })`;
const printedPid = async ({ stdout }) => Number(`${await once(stdout, 'data')}`);

test('bytes pass through untouched', async (context) => {
  const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 251));
  const child = startCli(context, ['run', ...node('process.stdin.pipe(process.stdout)')]);
  child.stdin.end(bytes);
  expect((await buffer(child.stdout)).equals(bytes)).toBe(true);
});

test('arguments and the exit code pass through, with or without --', async (context) => {
  const words = ['--help', '--json', '--version', '--timeout', '--', '', 'a b'];
  const command = node(
    'console.error(JSON.stringify(process.argv.slice(1))); process.exit(7)',
    ...words,
  );
  const expected = { stdout: '', stderr: `${JSON.stringify(words)}\n`, code: 7, signal: null };
  expect(await cli(context, ['run', '--timeout', '1h', ...command])).toEqual(expected);
  expect(await cli(context, ['run', ...command.slice(1)])).toEqual(expected);
});

test('a timeout is 124', async (context) => {
  const args = ['run', '--quiet', '--timeout', '400ms', '--grace', '10ms', ...node(DEAF)];
  expect(await cli(context, args)).toMatchObject({ code: 124, stderr: '' });
});

test.for([
  [['no-such-program'], 127, /no-such-program: command not found/],
  [[], 125, /missing required argument/],
  [['--timeout', '30', 'x'], 125, /a number and a unit/],
  [['--max-memory', '512', 'x'], 125, /a positive number and a unit/],
  [['--max-memory', '0GiB', 'x'], 125, /a positive number and a unit/],
  [['--max-processes', '1.5', 'x'], 125, /whole number/],
  [['--max-cpu', '0', 'x'], 125, /more than 0/],
  [['--leftovers', 'wait', 'x'], 125, /stop, keep-daemons, keep, release/],
  [['--spare', '/usr/bin/tmux', 'x'], 125, /--spare.*no directory/],
  ...(posix ? [[['/'], 126, /EACCES/]] : []),
])('run %j exits with %i', async ([args, code, message], context) => {
  const stderr = expect.stringMatching(message);
  expect(await cli(context, ['run', ...args])).toMatchObject({ code, stdout: '', stderr });
});

test('what the command leaves behind is gone when it returns', async (context) => {
  const program = `${ESCAPEE}; process.stdin.on('end', () => process.exit()).resume()`;
  const child = startCli(context, ['run', '--grace', '10ms', ...node(program)]);
  const pid = await printedPid(child);
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(isAlive(pid)).toBe(false);
});

test('the tree ends when the command line is killed', async (context) => {
  const child = startCli(context, ['run', '--grace', '10ms', ...node(ESCAPEE)]);
  const pid = await printedPid(child);
  expect(isAlive(pid)).toBe(true);
  await kill(child);
  await untilGone(pid);
});

test('the tree ends when its parent is killed', async (context) => {
  const program = `child_process.spawn(process.execPath, process.argv.slice(1), { detached: true, stdio: 'inherit' })`;
  const args = ['-e', program, CLI, 'run', '--grace', '10ms', ...node(ESCAPEE)];
  const parent = start(context, process.execPath, args);
  const pid = await printedPid(parent);
  expect(isAlive(pid)).toBe(true);
  await kill(parent);
  await untilGone(pid);
});

if (posix) {
  test.for(['TERM', 'KILL', 'INT', 'PIPE', 'USR1'])(
    'death by SIG%s is mirrored',
    async (name, context) => {
      const result = await cli(context, ['run', '--', 'sh', '-c', `kill -${name} $$`]);
      expect(result).toEqual({ stdout: '', stderr: '', code: null, signal: `SIG${name}` });
    },
  );

  test.for(['TERM', 'INT', 'HUP', 'USR1'])('SIG%s reaches the command', async (name, context) => {
    const script = `sleep 100 >&- 2>&- & trap 'kill $!; wait; exit 9' ${name}; echo $$; wait`;
    const child = startCli(context, ['run', '--grace', '10m', '--', 'sh', '-c', script]);
    await printedPid(child);
    child.kill(`SIG${name}`);
    expect(await finished(child)).toMatchObject({ code: 9, stderr: '' });
  });

  test('on a terminal, the command has it and gets Ctrl-C once', async (context) => {
    const { spawn } = await import('../helpers/node-pty.mjs');
    const program = `
      let count = 0;
      process.on('SIGINT', () => console.log('interrupted', ++count));
      fs.createReadStream('/dev/tty').on('open', () => console.log('open')).on('data', () => process.kill(process.pid, 'SIGHUP'));
      process.on('SIGHUP', () => { console.log('total', count); process.kill(process.pid, 'SIGKILL'); })`;
    const terminal = spawn(process.execPath, [CLI, 'run', ...node(program)]);
    context.onTestFinished(() => isAlive(terminal.pid) && terminal.kill('SIGKILL'));
    let screen = '';
    terminal.onData((data) => {
      screen += data;
    });
    await until(() => screen.includes('open'));
    terminal.write('\x03');
    await until(() => screen.includes('interrupted'));
    terminal.write('\r');
    await until(() => /total.*\n/s.test(screen));
    expect(stripVTControlCharacters(screen)).toContain('total 1');
    await untilGone(terminal.pid);
  });

  test.for([
    ['stderr alone', '</dev/null >/dev/null', false],
    ['stdout', '</dev/null', true],
  ])(
    'with %s on a terminal, it has that as under spawn',
    async ([, redirections, has], context) => {
      const { spawn } = await import('../helpers/node-pty.mjs');
      const args = [process.execPath, CLI, 'run', '--', 'sh', '-c', 'true </dev/tty'];
      const terminal = spawn('sh', ['-c', `exec "$@" ${redirections}`, 'sh', ...args]);
      context.onTestFinished(() => isAlive(terminal.pid) && terminal.kill('SIGKILL'));
      const { exitCode } = await new Promise((resolve) => terminal.onExit(resolve));
      expect(exitCode === 0).toBe(has);
    },
  );

  test('with all three streams redirected, Ctrl-C still reaches what a shell waits for', async (context) => {
    const { spawn } = await import('../helpers/node-pty.mjs');
    const command = `sh -c 'echo "started" >&3; exec sleep 100'; exit 7`;
    const args = [process.execPath, CLI, 'run', '--', 'bash', '-c', command];
    const terminal = spawn('sh', [
      '-c',
      'exec "$@" 3>&1 </dev/null >/dev/null 2>&1',
      'sh',
      ...args,
    ]);
    context.onTestFinished(() => isAlive(terminal.pid) && terminal.kill('SIGKILL'));
    const exit = new Promise((resolve) => terminal.onExit(resolve));
    await new Promise((resolve) => terminal.onData(resolve));
    terminal.write('\x03');
    expect(await exit).toMatchObject({ signal: 2 });
  });
}
