import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'procguard';
import { expect, test } from 'vitest';
import { Log } from '../../lib/job/log.ts';
import { packageRoot } from '../helpers/application.mjs';
import { runHost } from '../helpers/hosts.mjs';
import { until } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { jobFor, printed, sh } from './helpers.mjs';

const MIB = 2 ** 20;
// More than is ever queued before the command is held back.
const FLOOD = 'seq 2000000';
const checksumOf = (script) =>
  execFileSync('sh', ['-c', `${script} | cksum`], { encoding: 'utf8' });

function makeFifo(context) {
  const fifo = join(scratchDirectory(context), 'log');
  execFileSync('mkfifo', [fifo]);
  return fifo;
}

/** A named pipe that is open for reading, and is never read. */
function neglectedFifo(context) {
  const fifo = makeFifo(context);
  const reader = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
  context.onTestFinished(() => closeSync(reader));
  return fifo;
}

test('a named pipe gets everything, even if its reader comes late', async (context) => {
  const log = makeFifo(context);
  const job = jobFor(context, sh(FLOOD), { log });
  await printed(job, '\n300000\n');
  const reader = jobFor(context, sh(`cksum < ${log}`));
  expect(await job.result).not.toHaveProperty('logError');
  expect((await reader.result).stdout).toBe(checksumOf(FLOOD));
});

const hostThatAwaits = (what, command) => `
  const job = require('procguard').startJob('sh', ['-c', '${command}'], { log: '/dev/stdout' });
  job.${what}.then(() => process.exit());`;

test.for([
  ['result', FLOOD],
  ['exited', 'seq 200000'],
])(
  '/dev/stdout into a pipe gets everything, though the host exits upon %s',
  async ([what, command]) => {
    const args = ['-c', '"$0" -e "$1" | cksum', process.execPath, hostThatAwaits(what, command)];
    const { stdout, stderr } = await run('sh', args, { cwd: packageRoot });
    expect({ stdout, stderr }).toEqual({ stdout: checksumOf(command), stderr: '' });
  },
);

test('/dev/stdout into a socket gets everything', () => {
  const { stdout, stderr } = runHost(hostThatAwaits('result', FLOOD), { maxBuffer: 100 * MIB });
  const checksum = execFileSync('cksum', { input: stdout, encoding: 'utf8' });
  expect({ checksum, stderr }).toEqual({ checksum: checksumOf(FLOOD), stderr: '' });
});

test('a reader that leaves is reported, and the job goes on', async (context) => {
  const log = makeFifo(context);
  jobFor(context, ['head', ['-c', '1', log]]);
  const result = await jobFor(context, sh(FLOOD), { log }).result;
  expect(result).toMatchObject({ ok: true, logError: { cause: { code: 'EPIPE' } } });
});

test('a job that its log holds back can be stopped', async (context) => {
  const log = makeFifo(context);
  const job = jobFor(context, ['yes'], { log });
  while (job.cursor <= 4 * MIB) await job.waitFor({ silence: 20 });
  await job.stop();
  expect(job.cursor).toBeLessThan(64 * MIB);
  const reader = jobFor(context, sh(`wc -c < ${log}`));
  const { logError } = await job.result;
  expect([Number((await reader.result).stdout), logError]).toEqual([job.cursor, undefined]);
});

test('a reader that never reads holds the command back only for a while', async (context) => {
  let isHeld = false;
  const hold = (wanted) => {
    isHeld = wanted;
  };
  const log = new Log(neglectedFifo(context), hold, 20);
  log.add(Buffer.alloc(MIB));
  expect(isHeld).toBe(false);
  log.add(Buffer.alloc(4 * MIB));
  expect(isHeld).toBe(true);
  await until(() => !isHeld);
  expect(log.error.message).toMatch(/incomplete: its reader took nothing/);
});

test('a reader that never reads delays the end only for a while', async (context) => {
  const listeners = process.listenerCount('exit');
  const log = new Log(neglectedFifo(context), () => {}, 20);
  log.add(Buffer.alloc(MIB));
  await new Promise((resolve) => log.end(resolve));
  expect(log.error.message).toMatch(/incomplete: its reader took nothing/);
  expect(process.listenerCount('exit')).toBe(listeners);
});

test('the queue is bounded where the command cannot be held back', (context) => {
  const log = new Log(neglectedFifo(context), () => {});
  for (let count = 0; count < 70; count++) log.add(Buffer.alloc(MIB));
  expect(log.error.message).toMatch(/incomplete: its reader fell too far behind/);
});
