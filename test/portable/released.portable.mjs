import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startJob } from 'procguard';
import { until } from '../helpers/processes.mjs';
import { fixture, node, scratch } from './support/places.mjs';

const PRINTER = fixture('late-printer.mjs');
const WHOLE = `first\n${'later\n'.repeat(50_000)}`;

for (const output of ['merged', 'apart']) {
  test(`a released job outlives its host, and its ${output} output is logged`, async () => {
    const folder = scratch();
    const host = spawnSync(node, [PRINTER, folder, output], { encoding: 'utf8' });
    writeFileSync(join(folder, 'go'), '');
    assert.equal(host.status, 0, host.stderr);
    assert.doesNotMatch(host.stderr, /release\(\)/);
    await until(() => existsSync(join(folder, 'done')));
    const logged = () => readFileSync(join(folder, 'log'), 'utf8');
    await until(() => logged().length >= WHOLE.length);
    assert.equal(logged(), WHOLE);
  });
}

test('the log of a released job is whole by its result', async () => {
  const folder = scratch();
  const log = join(folder, 'log');
  const job = startJob(node, [PRINTER, folder], { log });
  await job.waitFor({ output: 'first' });
  job.release();
  writeFileSync(join(folder, 'go'), '');
  const { exitCode, logError } = await job.result;
  assert.deepEqual({ exitCode, logError }, { exitCode: 0, logError: undefined });
  assert.equal(readFileSync(log, 'utf8'), WHOLE);
});
