import { execFile } from 'node:child_process';
import {
  copyFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { identify, stopProcess } from 'procguard';
import { expect, test } from 'vitest';
import { isAlive } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const root = fileURLToPath(new URL('../..', import.meta.url));

test('start, status, restart and stop, across an upgrade of script and binary', async (context) => {
  const home = scratchDirectory(context);
  const source = readFileSync(join(root, 'examples/daemon/app.mjs'), 'utf8');
  const script = join(home, 'app.mjs');
  const bin = join(home, 'bin');
  const node = join(bin, basename(process.execPath));
  const install = (version) => {
    writeFileSync(script, source.replace('1.0.0', version));
    copyFileSync(process.execPath, join(bin, 'new'));
    renameSync(join(bin, 'new'), node);
  };
  mkdirSync(bin);
  // A Node that is linked to a shared library finds it relative to itself.
  symlinkSync(join(process.execPath, '../../lib'), join(home, 'lib'), 'junction');
  mkdirSync(join(home, 'node_modules'));
  symlinkSync(root, join(home, 'node_modules/procguard'), 'junction');
  const env = { ...process.env, HOME: home, XDG_STATE_HOME: home, LOCALAPPDATA: home };
  const app = async (command) =>
    (await promisify(execFile)(node, [script, command], { env })).stdout;
  const newPid = (output) => {
    const identity = identify(Number(/tarted: daemon \(PID (\d+)/.exec(output)[1]));
    context.onTestFinished(() => stopProcess(identity));
    return identity.pid;
  };

  install('1.0.0');
  expect(await app('status')).toBe('Not running.\n');
  const first = newPid(await app('start'));
  expect(await app('start')).toBe(`Already running: daemon (PID ${first}).\n`);

  if (process.platform === 'win32') renameSync(node, join(bin, 'node.old.exe'));
  install('2.0.0');
  expect(await app('status')).toContain(`(PID ${first}), version 1.0.0. Restart it to get 2.0.0.`);
  const output = await app('restart');
  const second = newPid(output);
  expect(output).toBe(`Stopped: daemon (PID ${first}).\nRestarted: daemon (PID ${second}).\n`);
  expect(await app('status')).toBe(`Running: daemon (PID ${second}), version 2.0.0.\n`);

  expect(await app('stop')).toBe(`Stopped: daemon (PID ${second}).\n`);
  expect(await app('stop')).toBe('');
  expect([first, second].map(isAlive)).toEqual([false, false]);
});
