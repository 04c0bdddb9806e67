import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { until } from '../helpers/processes.mjs';

/**
 * Runs a program that prints a JSON object a line, in a session of its own and with no core dump.
 * `status` resolves with its `{ code, signal }`.
 */
export function launchHost(file, args, { env, cwd } = {}) {
  const child = spawn('/bin/sh', ['-c', 'ulimit -c 0; exec "$@"', 'sh', file, ...args], {
    env: { ...process.env, ...env },
    cwd,
    detached: true,
  });
  const messages = [];
  let silent = false;
  createInterface(child.stdout)
    .on('line', (line) => messages.push(JSON.parse(line)))
    .on('close', () => {
      silent = true;
    });
  // A host that has died is reported by `status`.
  child.stdin.on('error', () => {});

  const host = {
    pid: child.pid,
    stderr: '',
    /** Every process that had the host's stdout or stderr has let go of it. */
    closed: false,
    status: once(child, 'exit').then(([code, signal]) => ({ code, signal })),
    get running() {
      return child.exitCode === null && child.signalCode === null;
    },
    /** Takes the value from the first unread message that has this key. */
    async next(key) {
      const find = () => messages.findIndex((message) => key in message);
      await until(() => find() >= 0 || silent, `the host says "${key}"`).catch((error) => {
        throw new Error(`${error.message}\n${host.stderr}`);
      });
      if (find() < 0) throw new Error(`The host ended without saying "${key}"\n${host.stderr}`);
      return messages.splice(find(), 1)[0][key];
    },
    go: () => child.stdin.write('\n'),
    endInput: () => child.stdin.end(),
    kill: (signal) => child.kill(signal),
    killGroup: (signal) => host.running && process.kill(-child.pid, signal),
    async dispose() {
      child.kill('SIGKILL');
      child.stdin.destroy();
      await host.status;
    },
  };
  child.stderr.on('data', (text) => {
    host.stderr += text;
  });
  child.on('close', () => {
    host.closed = true;
  });
  return host;
}
