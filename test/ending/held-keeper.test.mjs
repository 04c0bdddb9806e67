// A keeper that a tracer holds up neither delays other trees, nor its own SIGKILL.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';

/** What a host prints, in which each keeper's first sleep lasts long. Only keepers make that call. */
async function withHeldKeepers(context, script) {
  needProgram(context, 'strace');
  const delay = [
    '-e',
    'trace=pselect6',
    '-e',
    `inject=pselect6:delay_enter=${ONCE_READY}ms:when=1`,
  ];
  const args = [
    '-fqq',
    '--seccomp-bpf',
    '-o',
    '/dev/null',
    ...delay,
    process.execPath,
    '-e',
    script,
  ];
  return JSON.parse((await promisify(execFile)('strace', args, { cwd: packageRoot })).stdout);
}

test.concurrent('the host kills for it, and the report says so', async (context) => {
  const [pid, report] = await withHeldKeepers(
    context,
    `const child = require('procguard').spawn('sleep', ['600']);
    const statOf = (pid) => fs.readFileSync('/proc/' + pid + '/stat', 'utf8').split(' ');
    while (statOf(statOf(child.pid)[3])[2] !== 't');
    child.stop({ gracePeriod: 0 }).then((report) => console.log(JSON.stringify([child.pid, report])));`,
  );
  expect(report).toEqual({ stopped: [{ pid, name: 'sleep' }], survivors: [], forced: true });
  expect(isAlive(pid)).toBe(false);
});

test.concurrent('while a Worker waits for its answers, other trees go on', async (context) => {
  // Its output has the event thread turn to this tree again and again.
  const asker = `const job = require('procguard').startJob('sh', ['-c', 'while :; do echo; sleep 0.01; done']);
    const unanswered = require('node:worker_threads').workerData;
    (async () => {
      while (await job.usage().then(() => true, () => false));
      for (; Atomics.add(unanswered, 0, 1) < 3; ) job.tree();
      await job.stop({ gracePeriod: 0 });
    })();`;
  const unanswered = await withHeldKeepers(
    context,
    `const workerData = new Int32Array(new SharedArrayBuffer(4));
    new worker_threads.Worker(${JSON.stringify(asker)}, { eval: true, workerData });
    while (Atomics.wait(workerData, 0, 0, 5) === 'timed-out');
    for (let runs = 0; runs < 20; runs++) require('procguard').runSync('true', { containment: 'group' });
    console.log(Atomics.load(workerData, 0));`,
  );
  expect(unanswered).toBeLessThan(4);
});
