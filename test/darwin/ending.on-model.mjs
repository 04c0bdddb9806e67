import assert from 'node:assert/strict';
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run, spawn, startJob } from 'procguard';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { firstNumber, inHost, scratch } from './support.mjs';

const terminal = { columns: 80, rows: 24 };

test('a silent leftover that computes is waited for', async () => {
  const script = '(head -c 300000000 /dev/zero | md5sum > /dev/null; echo done) &';
  const { ok, stdout } = await run('sh', ['-c', script]);
  assert.deepEqual([ok, stdout], [true, 'done\n']);
});

test("a filter is told by its pipe's peer and fill", async () => {
  assert.equal((await run('bash', ['-c', 'echo hi > >(sleep 1; cat)'])).stdout, 'hi\n');
  assert.match((await run('bash', ['-c', 'echo hi > >(exec sleep 600)'])).reason, /input unread/);
});

test('a member that is saving has more than the default grace period', async () => {
  const save = 'for n in $(seq 60); do printf %400000s >> dump; sleep 0.05; done; exit 7';
  const child = spawn('bash', ['-c', `trap '${save}' TERM; echo 1; read`], { cwd: scratch });
  await firstNumber(child);
  await child.stop({ stopOrder: 'together' });
  assert.equal(child.exitCode, 7);
});

test("a command that has filled a terminal's small queue is not idle", async () => {
  const call = [
    'sh',
    ['-c', 'read line; sleep 1; seq 100000'],
    { terminal, idleTimeout: ONCE_READY },
  ];
  const source = `const job = procguard.startJob(...${JSON.stringify(call)});
    job.write('\\n').then(async () => {
      child_process.spawn('sh', ['-c', 'sleep ${(ONCE_READY * 1.5) / 1000}; kill -CONT $PPID']);
      process.kill(process.pid, 'SIGSTOP');
      console.log((await job.result).outcome);
    })`;
  assert.equal(await inHost('', source), 'exited\n');
});

test('a stop undoes Ctrl-S', async () => {
  const script = `trap 'echo bye; exit 7' TERM; echo ready; read line; : > stopped; read line`;
  const job = startJob('bash', ['-c', script], { cwd: scratch, terminal, gracePeriod: 30_000 });
  await job.waitFor({ output: 'ready' });
  await job.write('\x13\n');
  await until(() => existsSync(join(scratch, 'stopped')));
  await job.stop();
  assert.equal((await job.exited).code, 7);
});

test("a keeper whose exit waits for its terminal's output does not hold up the host", async () => {
  const script = 'echo $PPID > keeper; yes & echo $! > writer';
  await run('sh', ['-c', script], { cwd: scratch, terminal, leftovers: 'release' });
  const pidOf = (name) => Number(readFileSync(join(scratch, name), 'utf8'));
  try {
    await until(() => !existsSync(`/proc/${pidOf('keeper')}`));
  } finally {
    process.kill(pidOf('writer'), 'SIGKILL');
  }
});

test("a child's last words do not kill it once the host is dead", async () => {
  const script = `trap 'seq 100000 && : > finished; exit' TERM; echo $$; read line <> <(:)`;
  const call = ['bash', ['-c', script], { cwd: scratch, gracePeriod: FOREVER }];
  const source = `require('procguard').spawn(...${JSON.stringify(call)}).stdout.pipe(process.stdout)`;
  const host = plainSpawn(process.execPath, ['-e', source]);
  const pid = await firstNumber(host);
  host.kill('SIGKILL');
  await untilGone(pid);
  assert.ok(existsSync(join(scratch, 'finished')));
});

test('but a pipe that the host closes is closed', async () => {
  const child = spawn('yes');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  assert.equal((await child.exited).signal, 'SIGPIPE');
});
