import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { example, familyOf, pidsOf } from '../helpers/application.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const PANE = `
trap : INT
stty -g > modes-before
"$NODE" "$TUI" \\
  'printf "\\033]2;hijacked\\007first\\n"; sleep 601 & wait' \\
  'echo second; (trap "" HUP INT; sleep 602 &); exec sleep 603'
status=$?
stty -g > modes-after
echo "ended with $status"
read line
`;
const EDITOR = `
echo "editor $1 shows $(cat "$2")"
read answer
[ "$answer" = fine ]
`;

/** Runs the example in a tmux server of its own, until every process is on the screen. */
async function openTui(context) {
  needProgram(context, 'tmux');
  const cwd = scratchDirectory(context);
  writeFileSync(join(cwd, 'pane.sh'), PANE);
  writeFileSync(join(cwd, 'editor.sh'), EDITOR);
  // Ink does not draw when it believes that it runs in CI.
  const env = { ...process.env, CI: 'false', TMPDIR: cwd, EDITOR: 'sh editor.sh --wait' };
  Object.assign(env, { NODE: process.execPath, TUI: example('tui/main.mjs') });
  const socket = ['-S', join(cwd, 'tmux'), '-f', '/dev/null'];
  const session = ['new-session', '-d', '-x', '120', '-y', '40', 'sh', 'pane.sh'];
  const server = spawn('tmux', [...socket, ...session], {
    cwd,
    env,
    stdio: 'ignore',
    spare: { shared: false },
  });
  context.onTestFinished(() => server.stop({ gracePeriod: 0 }));
  await once(server, 'exit');

  const tmux = (...args) => execFileSync('tmux', [...socket, ...args], { encoding: 'utf8' });
  const pane = (format) => tmux('display-message', '-p', format).trim();
  const screen = () => tmux('capture-pane', '-p');
  const shows = (pattern) =>
    until(() => screen().match(pattern)).catch(() => expect(screen()).toMatch(pattern));
  await shows(/(\d+ sleep [\d.]+ MiB[\s\S]*){3}/);

  const [host, ...family] = familyOf(Number(pane('#{pane_pid}')));
  const sleeper = (seconds) => family.find(({ cmd }) => cmd === `sleep ${seconds}`).pid;
  const press = (...keys) => tmux('send-keys', ...keys);
  const modes = (when) => readFileSync(join(cwd, `modes-${when}`), 'utf8');
  const everyone = pidsOf([host, ...family]);
  return {
    tmux,
    pane,
    shows,
    press,
    modes,
    host,
    everyone,
    sleepers: [601, 602, 603].map(sleeper),
  };
}

if (process.platform !== 'win32') {
  test.for(['q', 'C-c'])('%s leaves nothing, and the terminal as it was', async (key, context) => {
    const tui = await openTui(context);
    expect(tui.pane('#{cursor_flag}')).toBe('0');
    tui.press(key);

    await tui.shows(/ended with 0/);
    expect(tui.sleepers.filter(isAlive)).toEqual([]);
    expect(tui.modes('after')).toBe(tui.modes('before'));
    expect(tui.pane('#{cursor_flag} #{alternate_on}')).toBe('1 0');
    expect(tui.pane('#{pane_title}')).not.toBe('hijacked');
    await untilGone(...tui.everyone);
  });

  test.for([
    ['closing the pane', (tui) => tui.tmux('kill-pane')],
    ['SIGKILL', (tui) => process.kill(tui.host.pid, 'SIGKILL')],
  ])('%s leaves nothing', async ([, end], context) => {
    const tui = await openTui(context);
    expect(tui.sleepers.map(isAlive)).toEqual([true, true, true]);
    end(tui);
    await untilGone(...tui.everyone);
  });

  test('keys stop one job and open the editor, which has the terminal', async (context) => {
    const tui = await openTui(context);
    await tui.shows(new RegExp(`^ {4}\\d+ sh .*\n {6}${tui.sleepers[0]} sleep`, 'm'));
    tui.press('Down');
    await tui.shows(/> \[running.*echo second/);
    tui.press('s');
    await tui.shows(/> \[stopped, 0.0 MiB/);
    expect(tui.sleepers.map(isAlive)).toEqual([true, false, false]);

    tui.press('e');
    await tui.shows(/editor --wait shows second/);
    tui.press('fine', 'Enter');
    await tui.shows(/fine\n[\s\S]*> \[stopped.*\n.*second\n\nup\/down/);

    tui.press('e');
    await tui.shows(/fine\n[\s\S]*editor --wait/);
    tui.press('C-c');
    await tui.shows(/SIGINT.*\nup\/down/);
    expect(isAlive(tui.sleepers[0])).toBe(true);

    tui.press('q');
    await tui.shows(/ended with 0/);
    expect(tui.modes('after')).toBe(tui.modes('before'));
    await untilGone(...tui.everyone);
  });
}
