import { spawn as nodeSpawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { spawn } from 'procguard';
import treeKill from 'tree-kill';
import { until } from '../../test/helpers/processes.mjs';
import { interleave } from '../measure.mjs';

const script = 'for n in $(seq 99); do (echo; exec sleep 600) & done; wait';

export default async () => {
  const times = await interleave(
    {
      ours: () => timeStop(spawn, (child) => child.stop()),
      peer: () => timeStop(nodeSpawn, (child) => promisify(treeKill)(child.pid)),
      floor: () => timeStop(nodeSpawn, (child) => process.kill(-child.pid)),
    },
    { rounds: 15 },
  );
  return [
    { name: 'Stop a 100-process tree, seen empty', ...times, peerName: 'tree-kill', aim: 1 / 50 },
  ];
};

/** Until the stop has returned and the pipe that all members share has closed. */
async function timeStop(start, stop) {
  const child = start('sh', ['-c', script], { detached: true });
  let running = 0;
  child.stdout.on('data', (lines) => {
    running += lines.length;
  });
  await until(() => running === 99);
  await new Promise((resolve) => setTimeout(resolve, 100));
  const began = performance.now();
  await Promise.all([once(child, 'close'), stop(child)]);
  return performance.now() - began;
}
