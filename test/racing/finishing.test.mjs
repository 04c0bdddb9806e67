// What delivers all its output under child_process does so under procguard, or is said not to.
import { spawnSync as plainSpawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { execFile, probe, run, runSync, spawnSync, wrap } from 'procguard';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const CLI = join(packageRoot, 'dist/cli.js');
const gracePeriod = FOREVER;
const plainly = (file, args, options) =>
  plainSpawnSync(file, args, { encoding: 'utf8', ...options });

// The filter starts nothing and waits by itself, so that a busy machine does not make it fall silent.
const throughFilter = (lines) => [
  'bash',
  [
    '-c',
    `exec > >(exec 3<> <(:); while read -r line; do echo "$line"; read -r -t 0.02 -u 3; done); seq ${lines}`,
  ],
];
const SLOW = throughFilter(50);
const ENDLESS = throughFilter(10_000);

const viaWrap = (file, args, options, stdio) => {
  const wrapper = wrap(file, args, options);
  return plainly(wrapper.command, wrapper.args, { stdio });
};
const viaCommandLine = (file, args, { gracePeriod }, stdio) =>
  plainly(process.execPath, [CLI, 'run', `--grace=${gracePeriod}ms`, '--', file, ...args], {
    stdio,
  });

describe('the output of a filter that outlives its script by a second', () => {
  const all = Array.from({ length: 50 }, (_, index) => `${index + 1}\n`).join('');

  test.for(
    Object.entries({
      child_process: plainly,
      run,
      runSync,
      'run of a group': (file, args, options) =>
        run(file, args, { ...options, containment: 'group' }),
      execFile: promisify(execFile),
      spawnSync: (file, args, options) => spawnSync(file, args, { ...options, encoding: 'utf8' }),
      wrap: viaWrap,
      'procguard run': viaCommandLine,
    }),
  )('all arrives through %s', async ([, call]) => {
    const result = await call(...SLOW, { gracePeriod });
    expect(result).toMatchObject({ stdout: all, stderr: '' });
    expect(result.outputCut).toBeUndefined();
  });

  test('all arrives through probe', async () => {
    const answer = await probe(...SLOW, { parse: String, timeout: gracePeriod });
    expect(answer).toEqual({ ok: true, value: all });
  });

  test('all arrives in a file that run does not read', async (context) => {
    const log = join(scratchDirectory(context), 'log');
    const [file, [flag, script]] = SLOW;
    await run(file, [flag, `exec > "$0"; ${script}`, log], { gracePeriod, stdio: 'ignore' });
    expect(readFileSync(log, 'utf8')).toBe(all);
  });
});

describe('output that is still coming when the grace period is over', () => {
  test.for([run, runSync])('is said to be cut by %o', async (call) => {
    const result = await call(...ENDLESS, { gracePeriod: 500 });
    expect(result).toMatchObject({ exitCode: 0, outputCut: true });
    expect(result.stdout).toMatch(/^1\n2\n/);
    expect(result.cleanup.stopped).toContainEqual({ pid: expect.any(Number), name: 'bash' });
  });

  test('fails a probe', async () => {
    const answer = await probe(...ENDLESS, { parse: String, timeout: 1500 });
    expect(answer).toEqual({ ok: false, reason: expect.stringMatching(/output is cut/) });
  });

  test('is named on stderr by procguard run', () => {
    expect(viaCommandLine(...ENDLESS, { gracePeriod: 500 }).stderr).toMatch(/still writing|cut/);
  });
});
