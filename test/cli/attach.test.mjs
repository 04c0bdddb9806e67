// `procguard ledger attach` on a real terminal, which is that of another job.
import xterm from '@xterm/headless';
import { expect, test } from 'vitest';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { jobFor } from '../job/helpers.mjs';
import { DIALOGUE, listed, printed, scratchLedger, sh, terminal } from '../lasting/helpers.mjs';
import { CLI } from './helpers.mjs';

const DETACH = '\x1d';
const SHELL =
  'modes=$(stty -g); echo before; "$@"; status=$?; [ "$modes" = "$(stty -g)" ] && echo "status $status"; read _';
const FULL_SCREEN = String.raw`printf 'under\n\e[?1049h\e[?25l\e[?1h\e[?2004h\e[?1002h\e[2;9r\e[3;5H\e[1;31mred\e[0;48;2;1;2;3m 日本\e[6;7H'`;
const bash = (script) => [
  'bash',
  ['-c', `stty -echo -icanon; ${script}; echo ready; read -n1`],
  { terminal },
];

async function setUp(context, call, { size = terminal, ready = 'ready' } = {}) {
  const { ledger, dir } = scratchLedger(context);
  const job = await ledger.startJob('job', ...call);
  await printed(job, ready);
  const command = [
    process.execPath,
    CLI,
    'ledger',
    'attach',
    'job',
    '--dir',
    dir,
    '--owner',
    ledger.owner,
  ];
  const user = jobFor(context, ['sh', ['-c', SHELL, 'sh', ...command]], { terminal: size });
  await printed(user, 'detaches');
  return { ledger, job, user };
}

/** All that a terminal has after this output, the modes and colours too. */
async function stateAfter(output) {
  const emulator = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true });
  await new Promise((resolve) => emulator.write(output, resolve));
  const { active } = emulator.buffer;
  const cells = [4, 7].map((column) => active.getLine(active.baseY + 2).getCell(column));
  const { buffer, coreService } = emulator._core;
  return {
    modes: [emulator.modes, active.type, coreService.isCursorHidden, buffer.scrollTop],
    colours: cells.map((cell) => [cell.getFgColor(), cell.getBgColor(), cell.isBold()]),
  };
}

function untilAlike(user, job) {
  const look = async (one) => JSON.stringify(await one.screen());
  return until(async () => (await look(user)) === (await look(job)));
}

test('it draws the screen as it is, with its colours and modes, and then follows', async (context) => {
  const script = String.raw`${FULL_SCREEN}; stty -opost; printf ready; read -n1; printf 'a\nb'; read -n1`;
  const { job, user } = await setUp(context, bash(script));
  expect((await user.screen()).lines[23]).toBe('procguard: Ctrl-] detaches');
  await user.write('.');
  await printed(job, 'b');
  await untilAlike(user, job);
  expect(await stateAfter(user.read().text)).toEqual(await stateAfter(job.read().text));
});

test.for([
  ['the key', 0, ({ user }) => user.write(DETACH)],
  ["the job's end", 7, ({ user }) => user.write('.')],
  ['a stop of the job', 143, ({ ledger }) => ledger.stop('job')],
  ['SIGTERM', 143, ({ user }) => process.kill(user.tree().find(({ pid }) => pid !== user.pid).pid)],
])('after %s, the terminal is as it was', async ([, status, leave], context) => {
  const all = await setUp(context, bash(`${FULL_SCREEN}; echo ready; read -n1; exit 7`));
  await leave(all);
  expect(await printed(all.user, /status \d+\s/)).toMatch(`status ${status}`);
  expect((await stateAfter(all.user.read().text)).modes).toEqual((await stateAfter('')).modes);
  expect((await all.user.screen()).lines[0]).toBe('under');
});

test('keys and sizes reach the job, and its lease runs after a detach', async (context) => {
  const script =
    'trap "stty size" WINCH; trap "echo interrupted" INT; echo ready; while :; do sleep 0.02; done';
  const size = { columns: 100, rows: 30 };
  const { ledger, job, user } = await setUp(context, sh(script, { terminal }), { size });
  job.detach();
  await printed(user, '30 100');
  user.resize(50, 10);
  await printed(user, '10 50');
  await user.write('\x03');
  await printed(user, 'interrupted');
  expect((await listed(ledger, 'job')).job).toEqual({ state: 'running' });
  await user.write(DETACH);
  await printed(user, 'status 0');
  await until(async () => (await listed(ledger, 'job')).job.leaseLeft > 0);
  expect(isAlive(job.pid)).toBe(true);
});

test("no query reaches the user's terminal, old, new or in pieces", async (context) => {
  const ask = String.raw`printf '\e['; sleep 0.1; printf '6n\e]11;?\a\e[>q\e[c'; read -rd c`;
  const script = `${ask}; echo ready; read -n1; ${ask}; echo asked; read -rd .; printf '<%q>' "$REPLY"`;
  const { job, user } = await setUp(context, bash(script));
  job.detach();
  await user.write('.');
  await printed(user, 'asked');
  await user.write('only.');
  expect(await printed(user, /<.*>/)).toBe('<only>');
  expect(user.read().text).not.toMatch(/\[6n|11;\?|\[>q|\[c/);
});

test.for([
  ['a line', 'two\r', /got two\s+status 3/],
  ['Ctrl-D', '\x04', /got\s+status 3/],
])('a job on pipes takes %s', async ([, keys, expected], context) => {
  const { user } = await setUp(context, sh(DIALOGUE), { ready: 'one' });
  await user.write(keys);
  await printed(user, expected);
});

test.for([undefined, terminal])(
  'a hangup only detaches from a job with %j',
  async (terminal, context) => {
    const { ledger, dir } = scratchLedger(context);
    (await ledger.startJob('job', ...sh('cat', { terminal }))).detach();
    const { spawn } = await import('../helpers/node-pty.mjs');
    const args = [CLI, 'ledger', 'attach', 'job', '--dir', dir, '--owner', ledger.owner];
    const user = spawn(process.execPath, args, {});
    let shown = '';
    user.onData((text) => (shown += text));
    await until(() => shown.includes('detaches'));
    user.destroy();
    await untilGone(user.pid);
    await until(async () => (await listed(ledger, 'job')).job.leaseLeft > 0);
    const job = await ledger.attach('job');
    await job.write('still here\n');
    await printed(job, 'still here');
  },
);
