// Does what a faulty library would, to show that the soak's checks can fail.
import { spawn as plainSpawn } from 'node:child_process';
import { openSync, readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';

const hoard = [];

export async function sabotage(jobs, wave) {
  openSync('/dev/null');
  hoard.push(Buffer.alloc(8 * 2 ** 20, 1));
  if (wave === 12) new Worker('setInterval(() => {}, 1000)', { eval: true });
  if (wave !== 19) return;

  const bystanders = readFileSync('/proc/1/task/1/children', 'utf8').trim().split(' ').map(Number);
  for (const pid of bystanders.filter((pid) => pid !== process.pid).slice(-8)) {
    try {
      process.kill(pid, 'SIGWINCH');
    } catch {
      // Its life was over.
    }
  }
  // A survivor, and its unreaped child.
  plainSpawn('sh', ['-c', 'sleep 0.1 & exec sleep 600'], { stdio: 'ignore' });
  const misled = { call: ['true', []], expected: { code: 1, stdout: '' } };
  await (await jobs.begin({ number: -1, api: 'run', command: misled })).end();
  await jobs.settled(new Promise(() => {}), 'a promise that nobody keeps');
}
