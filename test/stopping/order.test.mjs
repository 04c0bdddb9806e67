// The order holds across processes that were named one by one, and the command line passes it on.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { identify } from 'procguard';
import { defineServices } from 'procguard/ledger';
import { expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { posix, scratchLedger, start } from '../ledger/helpers.mjs';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const MEMBER = path('fixtures/member.cjs');

function procguard(args, { gracePeriod, stopOrder }) {
  const flags = [`--grace=${gracePeriod}ms`, ...(stopOrder ? [`--stop-order=${stopOrder}`] : [])];
  return promisify(execFile)(process.execPath, [path('../../dist/cli.js'), ...args, ...flags]);
}

const WAYS = {
  'a ledger that records both': ({ ledger }, options) => ledger.stop(undefined, options),
  'a sweep of services': ({ ledger }, options) =>
    defineServices({ script: MEMBER, kinds: { any: { args: () => true } }, ledger }).stop(options),
  'procguard ledger stop': ({ dir }, options) =>
    procguard(['ledger', 'stop', '--dir', dir, '--owner', 'project'], options),
  'procguard stop --tree': ({ parent }, options) => procguard(['stop', parent, '--tree'], options),
};

async function eventsOfStop(context, stop, onRequest, options) {
  const made = scratchLedger(context);
  const log = join(made.scratch, 'log');
  writeFileSync(log, '');
  const lines = () => readFileSync(log, 'utf8').match(/.+(?=\n)/g) ?? [];
  const shape = { name: 'parent', onRequest, children: [{ name: 'child', onRequest: 'finish' }] };
  start(context, process.execPath, [MEMBER, log, JSON.stringify(shape)]);
  await until(() => lines().length === 2);
  const pids = Object.fromEntries(lines().map((line) => line.split(' up ')));
  for (const name in pids) await made.ledger.record(name, identify(Number(pids[name])));
  await stop({ ...made, ...pids }, options);
  expect(Object.values(pids).map(Number).filter(isAlive)).toEqual([]);
  return lines()
    .slice(2)
    .map((line) => line.replace(/ \d+$/, ''));
}

describeMatrix(posix ? Object.entries(WAYS) : [])('%s', ([, stop], test) => {
  test('asks the child once its parent has finished', async (context) => {
    const events = await eventsOfStop(context, stop, 'linger', { gracePeriod: 50_000 });
    expect(events).toEqual(['parent asked', 'parent done', 'child asked', 'child done']);
  });

  test("asks both at once with 'together'", async (context) => {
    // Going parents first would take longer than a test may.
    const options = { gracePeriod: 600_000, stopOrder: 'together' };
    const events = await eventsOfStop(context, stop, 'awaitChildren', options);
    expect(events.sort()).toEqual(['child asked', 'child done', 'parent asked', 'parent done']);
  });
});
