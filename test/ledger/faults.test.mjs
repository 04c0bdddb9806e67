import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { identify } from 'procguard';
import { expect, test } from 'vitest';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';
import { namesOf, scratchLedger, start } from './helpers.mjs';

test('writers killed at random points lose no record and leave no stuck lock', async (context) => {
  const { ledger, dir, problems } = scratchLedger(context);
  const acknowledged = [];
  const writeAndDie = async (prefix, lifetime) => {
    const writer = start(context, process.execPath, [fixture('ledger/writer.mjs'), dir, prefix]);
    writer.stdout.on('data', (lines) => acknowledged.push(...`${lines}`.trim().split('\n')));
    await once(writer.stdout, 'data');
    await delay(lifetime);
    writer.kill('SIGKILL');
    await once(writer, 'close');
    expect(writer.signalCode === 'SIGKILL' || process.platform === 'win32').toBe(true);
  };
  const lifetimes = fc.array(fc.integer({ min: 0, max: 40 }), { minLength: 4, maxLength: 4 });
  for (const [round, four] of fc.sample(lifetimes, { seed: 1, numRuns: 8 }).entries()) {
    await Promise.all(four.map((lifetime, index) => writeAndDie(`${round}.${index}`, lifetime)));
    const names = namesOf(await ledger.list());
    expect(names).toEqual(expect.arrayContaining(['contended', ...acknowledged]));
    expect(problems).toEqual([]);
  }
  await ledger.record('contended', identify(process.pid));
  expect((await ledger.prune()).failures).toEqual([]);
  expect(namesOf(await ledger.list())).toEqual(['contended']);
  expect(readdirSync(join(dir, 'locks'))).toEqual([]);
});

async function isolated(context, program, ...args) {
  needNamespace(context);
  const argv = [fixture(`ledger/${program}`), scratchDirectory(context), ...args];
  const { stdout } = await promisify(execFile)(...inNamespace(process.execPath, argv));
  return JSON.parse(stdout);
}

if (process.platform === 'linux') {
  test('a stranger with a recorded pid lives, and the service starts', async (context) => {
    expect(await isolated(context, 'reused-pid.mjs')).toEqual({
      reused: true,
      statuses: ['different', 'different', 'different'],
      sweep: ['different-process'],
      ensure: 'started',
      stop: [],
      prune: ['prune'],
      strangerAlive: true,
    });
  });

  const full = 'ERR_PROCGUARD_LEDGER ENOSPC';
  test.for([
    ['blocks', { started: 'gone', stop: 'succeeded' }],
    ['inodes', { stop: full }],
  ])(
    'a disk with no free %s is a clear error that loses nothing',
    async ([lacking, rest], context) => {
      expect(await isolated(context, 'full-disk.mjs', lacking)).toEqual({
        overwrite: full,
        ensure: full,
        unchanged: true,
        attach: 'attached',
        oldAlive: false,
        locks: [],
        afterwards: 'started',
        ...rest,
      });
    },
  );
}
