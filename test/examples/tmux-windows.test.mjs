import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { identify, stopProcess } from 'procguard';
import { expect, test } from 'vitest';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const example = fileURLToPath(new URL('../../examples/tmux-windows/windows.mjs', import.meta.url));

if (process.platform !== 'win32') {
  test('each of two projects closes only its own windows', async (context) => {
    needProgram(context, 'tmux');
    const home = scratchDirectory(context);
    const socket = join(home, 'socket');
    const env = { ...process.env, HOME: home, XDG_STATE_HOME: home };
    const tmux = (...args) => `${spawnSync('tmux', ['-S', socket, ...args]).stdout}`.trim();
    const windows = () => tmux('list-windows', '-a', '-F', '#{window_name}').split('\n');
    const project = async (...args) =>
      (await promisify(execFile)(process.execPath, [example, socket, ...args], { env })).stdout;
    const open = async (owner, name, ...command) =>
      Number(/PID (\d+)/.exec(await project(owner, 'open', name, ...command))[1]);

    const a = [await open('a', 'dev', 'sleep', '100')];
    const server = identify(Number(tmux('display-message', '-p', '#{pid}')));
    context.onTestFinished(() => stopProcess(server, { tree: true }));
    // Windows now stay after their processes, so that they have to be closed too.
    tmux('set-option', '-g', 'remain-on-exit', 'on');
    const b = [await open('b', 'dev', 'sleep', '100'), await open('b', '#{pid};', 'sleep', '100')];
    a.push(await open('a', 'deaf', 'sh', '-c', 'trap "" HUP; exec sleep 100'));
    expect(windows()).toEqual(['dev', 'dev', '#{pid};', 'deaf']);

    expect(await project('a', 'cleanup')).toBe('Closed 2 window(s).\n');
    expect(windows()).toEqual(['dev', '#{pid};']);
    expect([...a, ...b].map(isAlive)).toEqual([false, false, true, true]);

    expect(await project('b', 'cleanup')).toBe('Closed 2 window(s).\n');
    expect(b.map(isAlive)).toEqual([false, false]);
    await untilGone(server.pid);
    expect(await project('b', 'cleanup')).toBe('Closed 0 window(s).\n');
  });
}
