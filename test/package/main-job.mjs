import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { isAlive } from '../helpers/processes.mjs';

export const packageFixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/**
 * Runs a command and stops a tree with the procguard installed in `project`, under an empty PATH,
 * and asserts that both worked. `launcher` may wrap the command in a namespace.
 */
export function doMainJob(project, { env, preload, launcher } = {}) {
  const args = [
    ...(preload ? ['-r', packageFixture(preload)] : []),
    packageFixture('main-job.cjs'),
  ];
  const command = ['env', ['PATH=', process.execPath, ...args]];
  const result = JSON.parse(
    execFileSync(...(launcher?.(...command) ?? command), {
      cwd: project,
      env: { PATH: process.env.PATH, ...env },
      stdio: 'pipe',
      timeout: 50_000,
    }),
  );
  assert.equal(result.stdout, 'hello\n');
  assert.deepEqual(result.survivors, []);
  if (!launcher) assert.deepEqual(result.pids.filter(isAlive), []);
  return result;
}

export function assertFullStrength({ containment, warnings, identify }) {
  assert.deepEqual(
    { containment, warnings, identify },
    {
      containment: 'tree',
      warnings: [],
      identify: undefined,
    },
  );
}

/** Returns the error that calls which need the addon throw. */
export function assertWithoutAddon({ containment, warnings, identify }) {
  assert.equal(containment, 'group');
  assert.equal(warnings.length, 1);
  assert.equal(identify.code, 'ERR_PROCGUARD_UNAVAILABLE');
  assert.match(identify.message, /node-gyp rebuild/);
  return identify.message;
}
