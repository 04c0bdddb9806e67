import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { defineConfig } from 'vitest/config';
import { PATIENT_STARTS } from './test/helpers/limits.mjs';
import { isFullRun } from './test/helpers/tiers.mjs';

const testsIn = (...folders) => folders.map((folder) => `test/${folder}/*.test.{ts,mjs}`);
const fullRunOnly = isFullRun
  ? []
  : [...testsIn('runtimes', 'scale'), 'test/policy/mutants.test.mjs'];
// They make load, or cannot bear it.
const alone = testsIn('load', 'scale');

// Vitest does not pass --exclude on to projects.
const options = { exclude: { type: 'string', multiple: true, default: [] } };
const { exclude } = parseArgs({ options, strict: false }).values;

const project = (name, groupOrder, settings) => ({
  extends: true,
  test: { name, sequence: { groupOrder }, ...settings },
});

export default defineConfig({
  test: {
    projects: [
      project('together', 0, {
        include: testsIn('**'),
        exclude: alone,
        // The tests mostly wait for other processes.
        maxWorkers: availableParallelism() * 2,
      }),
      project('alone', 1, { include: alone, maxWorkers: 1 }),
    ],
    exclude: [...fullRunOnly, ...exclude],
    // These bound a hang. No test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    pool: 'forks',
    reporters: ['default', './test/helpers/skip-reporter.mjs'],
    env: {
      // Without it, `bash -c` on Node's pipes takes itself for a remote shell, and runs ~/.bashrc.
      SHLVL: '1',
      // Reading certificates would more than double the time in which each Node starts.
      NODE_EXTRA_CA_CERTS: '',
      PROCGUARD_START_LIMITS: PATIENT_STARTS,
    },
    // 'procguard' is the built package, loaded by Node itself as it is for users.
    server: { deps: { external: [/\/dist\//] } },
  },
});
