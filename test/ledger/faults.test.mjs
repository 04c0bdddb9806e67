import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { fixture, scratchDirectory } from '../helpers/scratch.mjs';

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
    ['blocks', { stop: 'succeeded' }],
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

  test('a lasting job that fills the disk keeps its newest output, and its result', async (context) => {
    const end = '99999\n100000\n';
    expect(await isolated(context, 'job-fills-disk.mjs')).toEqual({
      live: { ok: true, droppedBytes: 0, end, logError: 'ENOSPC' },
      later: { ok: true, hasDropped: true, isInOrder: true, end },
      another: full,
      listed: ['job'],
    });
  });
}
