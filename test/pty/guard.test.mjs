// What procguard/pty gives beyond node-pty.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { reaper, run } from 'procguard';
import * as library from 'procguard/pty';
import { expect, test } from 'vitest';
import { parentOf } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { packageRoot } from '../helpers/application.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { product } from '../helpers/tiers.mjs';
import { BASH, bashEnv, node, sh } from '../job/helpers.mjs';
import { openSession } from './session.mjs';

const DEAF_CHILD = 'trap "" HUP TERM; sleep 600 & echo "<$!>"';
const childIn = async ({ shows }) => Number((await shows(/<(\d+)>/))[1]);

test("kill('SIGTERM') has ended the whole tree by the time of onExit", async (context) => {
  const script = `${DEAF_CHILD}; trap - HUP TERM; wait`;
  const session = openSession(context, library, sh(script), { gracePeriod: 50 });
  const child = await childIn(session);
  session.pty.kill('SIGTERM');
  await session.exited;
  expect([isAlive(child), reaper.list()]).toEqual([false, []]);
});

test('what the command leaves stays guarded and listed', async (context) => {
  const session = openSession(context, library, sh(DEAF_CHILD), { gracePeriod: 50, label: 'tab' });
  const { pty } = session;
  expect(await session.exited).toEqual({ exitCode: 0, signal: 0 });
  const child = await childIn(session);
  expect(reaper.list()).toEqual([pty]);
  expect([pty.label, pty.tree()]).toMatchObject(['tab', [{ pid: child }]]);

  pty.write('ignored');
  pty.resize(10, 10);
  expect(await pty.stop()).toMatchObject({ stopped: [{ pid: child }], survivors: [] });
});

test.for(product(['kill', 'destroy'], ['at its prompt', 'that has exited'], ['tree', 'group']))(
  '%s() of a shell %s keeps its nohup job, guarded, and ends the rest (%s)',
  async ([end, state, containment], context) => {
    const job = (line) => `${line} sh -c 'echo "<$$>" >&3; exec sleep 600' 3>&1 >/dev/null 2>&1 &`;
    const session = openSession(context, library, BASH, { env: bashEnv, containment });
    const { pty } = session;
    // Without job control, they stay in the shell's group.
    if (containment === 'group') pty.write('set +m\r');
    pty.write(`${job('nohup')}\r`);
    const kept = await childIn(session);
    pty.write(`${job('').replace(/<(..)>/, '[$1]')}\r`);
    const plain = Number((await session.shows(/\[(\d{2,})\]/))[1]);
    if (state === 'that has exited') {
      pty.write('exit\r');
      await session.exited;
    }
    for (let twice = 0; twice < 2; twice++) pty[end]();
    await session.exited;
    await untilGone(plain, pty.pid);
    expect(pty.tree().map(({ pid }) => pid)).toEqual([kept]);
    expect((await pty.stop()).stopped).toContainEqual({ pid: kept, name: 'sleep' });
  },
);

test('a nohup job that kill() has kept ends with the host', async (context) => {
  const host = startScenario(context, {}, ({ require, report, stay }) => {
    const script = 'trap "" HUP; sleep 600 & trap - HUP; echo $!; wait';
    const pty = require('procguard/pty').spawn('sh', ['-c', script], { gracePeriod: 0 });
    pty.once('data', () => pty.kill());
    pty.onExit(() => report({ kept: pty.tree() }));
    stay();
  });
  const [{ pid }] = await host.next('kept');
  expect(isAlive(pid)).toBe(true);
  host.kill('SIGKILL');
  await untilGone(pid);
});

test('a size in pixels reaches the terminal', async (context) => {
  const ask =
    "import fcntl, struct, termios; print(struct.unpack('4H', fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))))";
  const { pty, finished } = openSession(context, library, sh(`read _; python3 -c "${ask}"`));
  expect(() => pty.resize(1, 1, { width: -1, height: 0 })).toThrow(/pixelSize\.width/);
  pty.resize(100, 30, { width: 800.5, height: 600 });
  pty.write('\r');
  expect((await finished()).text).toContain('(30, 100, 800, 600)');
  expect(pty.fd).toBe(-1);
});

test('a pause blocks the command in the end, and loses nothing', async (context) => {
  const cwd = scratchDirectory(context);
  const script = 'head -c 8000000 /dev/zero; : > done';
  const { pty, chunks, finished } = openSession(context, library, sh(script), { cwd });
  pty.pause();
  await delay(500);
  expect([chunks.length, existsSync(join(cwd, 'done'))]).toEqual([0, false]);
  pty.resume();
  expect((await finished()).text.length).toBe(8_000_000);
});

test('the last words of a command that exits during a pause come before onExit', async (context) => {
  const { pty, finished } = openSession(context, library, sh('echo last'));
  pty.pause();
  await until(() => !isAlive(pty.pid));
  pty.resume();
  expect(await finished()).toEqual({ exitCode: 0, signal: 0, text: 'last\r\n' });
});

test.for(
  Object.entries({
    'kill()': (pty) => pty.kill(),
    'stop()': (pty) => pty.stop(),
    'reaper.stopAll()': () => reaper.stopAll(),
    'reaper.killAll()': () => reaper.killAll(),
  }),
)('%s is not held up by a pause', async ([, end], context) => {
  const { pty, shows, exited } = openSession(context, library, ['yes', []]);
  pty.onData(() => pty.pause());
  await shows('y');
  await end(pty);
  expect((await exited).signal).toBeGreaterThan(0);
});

test.for(['tree', 'group'])('nor is the report of a cap (%s)', async (containment, context) => {
  const options = { resources: { cpuMs: 50 }, containment };
  const session = openSession(
    context,
    library,
    sh('while :; do echo; done & while :; do :; done'),
    options,
  );
  const { pty } = session;
  pty.pause();
  pty.onData(() => pty.pause());
  expect(await pty.ended).toMatchObject({ exceeded: 'cpuMs' });
  expect((await session.exited).signal).toBe(9);
});

test('nor that of a killed keeper', async (context) => {
  const { pty, exited } = openSession(context, library, ['cat', []]);
  pty.pause();
  process.kill(parentOf(pty.pid), 'SIGKILL');
  expect((await exited).signal).toBe(9);
});

test('uid and gid own the command and its terminal', async (context) => {
  needTwoUsers(context);
  const script = 'id -u; id -g; echo mine > "$(tty)"';
  const session = openSession(context, library, sh(script), { uid: 65_534, gid: 65_533, cwd: '/' });
  expect((await session.finished()).text).toBe('65534\r\n65533\r\nmine\r\n');
});

test('a listener that throws is uncaught, and leftovers do not hold the host open', async () => {
  const script = `
    process.once('uncaughtException', ({ message }) => console.log(message));
    const pty = require('procguard/pty').spawn('sh', ['-c', 'trap "" HUP; sleep 600 & printf x']);
    pty.onData(() => { throw new Error('my bug'); });
    pty.onExit(({ exitCode }) => console.log('exit', exitCode));`;
  const result = await run(...node(script), { cwd: packageRoot });
  expect(result).toMatchObject({ ok: true, stdout: 'my bug\nexit 0\n', stderr: '' });
});

test('import, the default import and require give one function', () => {
  const required = createRequire(import.meta.url)('procguard/pty');
  expect([library.default.spawn, required.spawn]).toEqual([library.spawn, library.spawn]);
});
