import { promisify } from 'node:util';
import ourTreeKill from 'procguard/tree-kill';
import treeKill from 'tree-kill';
import { untilGone } from '../../test/helpers/processes.mjs';
import { launch } from '../../test/identity/specimens.mjs';
import { interleave } from '../measure.mjs';

export default async () => {
  const times = await interleave(
    {
      ours: () => timeKill(promisify(ourTreeKill)),
      peer: () => timeKill(promisify(treeKill)),
      floor: () => timeKill((pid) => process.kill(-pid)),
    },
    { rounds: 9 },
  );
  const name = 'procguard/tree-kill, 100 processes';
  return [{ name, ...times, peerName: 'tree-kill', aim: 1 / 30 }];
};

/** Until every member has ended, which closes the pipe that they share. */
async function timeKill(kill) {
  const { child, pid, others, end } = await launch(['fan', 99]);
  const closed = new Promise((resolve) => child.on('close', resolve));
  try {
    const start = performance.now();
    await kill(pid);
    await closed;
    return performance.now() - start;
  } finally {
    await end();
    await untilGone(...others);
  }
}
