// The ways of running a shell script to its end. Each resolves with its `stdout`, whether it was
// `ok`, and what was said of it if not.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { run, wrap } from 'procguard';
import { packageRoot } from '../helpers/application.mjs';
import { elsewhere } from '../identity/scenario.mjs';

export function plainly(file, args, { cwd }) {
  return new Promise((resolve) => {
    execFile(file, args, { cwd, maxBuffer: 2 ** 30 }, (error, stdout, reason) =>
      resolve({ ok: !error, status: error?.code ?? 0, stdout, reason }),
    ).stdin.end();
  });
}

export const faces = {
  run,
  'run of a group': (file, args, options) => run(file, args, { ...options, containment: 'group' }),
  runSync: (...input) => elsewhere(({ runSync, input }) => runSync(...input), { input }),
  wrap(file, args, { cwd, ...options }) {
    const wrapper = wrap(file, args, options);
    return plainly(wrapper.command, wrapper.args, { cwd });
  },
  'procguard run'(file, args, { cwd, gracePeriod }) {
    const flags = gracePeriod === undefined ? [] : [`--grace=${gracePeriod}ms`];
    const words = [join(packageRoot, 'dist/cli.js'), 'run', ...flags, '--', file, ...args];
    return plainly(process.execPath, words, { cwd });
  },
};

export const bash = (script, ...args) => ['bash', ['-c', script, 'bash', ...args]];
