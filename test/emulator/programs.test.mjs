// Real programs, driven through a job and read from its screen. tmux is shown the same bytes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'procguard';
import { describe, expect, test } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { jobFor, terminal } from '../job/helpers.mjs';

const NUMBERS = Array.from({ length: 200 }, (_, at) => `line ${at + 1} 日本 🙂\n`).join('');

/** Each step is what the screen must come to show, and the keys that are typed then. */
const SESSIONS = {
  // It stops short of anything that would go to the network.
  gh: [
    ['gh', 'auth', 'login'],
    [/\? (What account|Where do you use).*> GitHub.com/s, '\r'],
    [/preferred protocol.*> HTTPS/s, '\x1b[B'],
    [/> SSH/],
  ],
  fish: [['fish', '--private', '--no-config'], [/[>#]$/m, 'math 6 x 7\r'], [/^42\n.*[>#]$/m]],
  fzf: [
    ['sh', '-c', 'echo above; fzf --height 10 <numbers; echo chosen; exec sleep 600'],
    [/^above\n.*200\/200/s, "'137"],
    [/1\/200/, '\r'],
    [/^above\nline 137 日本 🙂\nchosen/],
  ],
  ipython3: [['ipython3', '--no-banner'], [/In \[1\]:/, '6 * 7\r'], [/Out\[1\]: 42\n+In \[2\]:/]],
  less: [
    ['less', 'numbers'],
    [/^line 1 .*\nnumbers$/s, '/line 150\r'],
    [/^line 150 /, 'kk'],
    [/^line 148 /],
  ],
  vi: [
    ['vi', '-u', 'NONE', 'numbers'],
    [/^line 1 /, '100Gccchanged\x1b'],
    [/^line 99 .*\nchanged\nline 101 /m],
  ],
};

async function seenByTmux(context, cwd, env, output) {
  writeFileSync(join(cwd, 'output'), `${output}\x1b]2;shown\x07`);
  const { columns, rows } = terminal;
  const options = { cwd, env, check: true };
  const tmux = (...args) => run('tmux', ['-u', '-S', 'socket', ...args], options);
  // In the foreground, the server is the leader of a job, and ends with the test.
  jobFor(context, ['tmux', ['-u', '-f', '/dev/null', '-S', 'socket', '-D']], { cwd, env });
  await until(() => tmux('-N', 'list-commands').catch(() => false));
  const show = 'stty raw -echo; cat output; exec sleep 600';
  await tmux('new-session', '-d', '-x', String(columns), '-y', String(rows), show);
  const ask = async (format) => (await tmux('display', '-p', format)).stdout.trim();
  await until(async () => (await ask('#{pane_title}')) === 'shown');
  const [row, column, alternate] = (await ask('#{cursor_y} #{cursor_x} #{alternate_on}')).split(
    ' ',
  );
  return {
    lines: (await tmux('capture-pane', '-p')).stdout.split('\n').slice(0, rows),
    cursor: { row: Number(row), column: Number(column) },
    alternate: alternate === '1',
  };
}

describe.concurrent('a job drives', () => {
  test.for(Object.keys(SESSIONS))('%s', async (program, context) => {
    needProgram(context, program, 'tmux');
    const [[file, ...args], ...steps] = SESSIONS[program];
    const cwd = scratchDirectory(context);
    writeFileSync(join(cwd, 'numbers'), NUMBERS);
    const env = { PATH: process.env.PATH, HOME: cwd, LANG: 'C.UTF-8', GH_NO_UPDATE_NOTIFIER: '1' };
    const job = jobFor(context, [file, args], { cwd, env, terminal });
    const shown = async () => (await job.screen()).lines.join('\n');
    for (const [expected, keys = ''] of steps) {
      await context.expect.poll(shown, { timeout: 40_000 }).toMatch(expected);
      await job.write(keys);
    }
    await job.stop({ gracePeriod: 0 });
    expect(job.read(0, { plain: true }).text).not.toMatch(/warning|support/i);
    expect(await job.screen()).toEqual(await seenByTmux(context, cwd, env, job.read().text));
  });
});
