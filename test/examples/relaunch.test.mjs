import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { example, startApplication } from '../helpers/application.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { listed, scratchLedger, untilEnded } from '../lasting/helpers.mjs';

const TASK = 'echo one; until [ -e "$0" ]; do sleep 0.02; done; echo two; exit 3';

/** The first launch has reported `one`, and has been killed. */
async function afterKill(context) {
  const { ledger, scratch } = scratchLedger(context, 'relaunch');
  const [gate, cursor] = ['gate', 'cursor'].map((name) => join(scratch, name));
  const args = [example('relaunch/main.mjs'), scratch, 'sh', '-c', TASK, gate];
  const launch = () => startApplication(context, process.execPath, args);
  const first = launch();
  await until(() => existsSync(cursor) && readFileSync(cursor, 'utf8') === '4');
  process.kill(first.pid, 'SIGKILL');
  await untilGone(first.pid);
  await first.printed(/Starting fresh/);
  const { pid } = (await listed(ledger, 'task')).identity;
  expect(isAlive(pid)).toBe(true);
  return { ledger, launch, pid, openGate: () => writeFileSync(gate, '') };
}

function expectReport({ code, output }, ...lines) {
  const expected = [...lines, expect.stringMatching(/code 3/)];
  expect(output.trimEnd().split('\n')).toHaveLength(expected.length);
  expect([code, output.split('\n')]).toEqual([3, expect.arrayContaining(expected)]);
}

test('it attaches to a job that still runs, and repeats nothing', async (context) => {
  const { launch, openGate, pid } = await afterKill(context);
  const second = launch();
  await second.printed(/Attaching/);
  openGate();
  expectReport(await second.finished(), 'Attaching.', 'two');
  expect(isAlive(pid)).toBe(false);
});

test('it resumes a job that has ended, and the launch after that is fresh', async (context) => {
  const { ledger, launch, openGate } = await afterKill(context);
  openGate();
  await untilEnded(ledger, 'task');
  expectReport(await launch().finished(), 'Resuming: it ended meanwhile.', 'two');
  expectReport(await launch().finished(), 'Starting fresh.', 'one', 'two');
  expect(await ledger.list()).toEqual([]);
});
