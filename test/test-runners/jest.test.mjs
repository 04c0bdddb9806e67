import { createRequire } from 'node:module';
import { run } from 'procguard';
import { expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

test("jest's fake timers and mocked modules hold nothing back", async (context) => {
  need(context, 'getBuiltinModule' in process, 'this Node has no way past module mocks');
  const config = {
    rootDir: packageRoot,
    roots: ['<rootDir>/test/test-runners'],
    testRegex: 'under-jest',
    transform: {},
    testTimeout: 40_000,
    cacheDirectory: scratchDirectory(context),
    watchman: false,
  };
  const jest = createRequire(import.meta.url).resolve('jest/bin/jest');
  const args = [jest, '--runInBand', '--json', '--config', JSON.stringify(config)];
  const { ok, stdout, stderr, cleanup } = await run(process.execPath, args, {
    signal: context.signal,
  });
  expect(ok, stderr).toBe(true);
  expect(JSON.parse(stdout).numPassedTests).toBeGreaterThan(0);
  expect(cleanup.stopped).toEqual([]);
});
