import { spawn } from 'procguard';
import { createSpecimens } from '../../test/gauntlet/specimen.mjs';
import { interleave } from '../measure.mjs';

export default async () => {
  const times = await interleave(
    { ours: () => timePerProcess(5000), peer: () => timePerProcess(500) },
    { rounds: 3 },
  );
  const name = 'Stop a tree of 5,000, per process';
  return [{ name, ...times, peerName: 'a tree of 500', aim: 1.5 }];
};

async function timePerProcess(size) {
  const [tree] = createSpecimens(['wide'], size - 1);
  try {
    const child = spawn(...tree.command, { stdio: 'ignore' });
    await tree.ready();
    const start = performance.now();
    const { stopped } = await child.stop();
    const elapsed = performance.now() - start;
    if (stopped.length !== size || tree.alive) throw new Error('The tree was not stopped whole');
    return elapsed / size;
  } finally {
    await tree.dispose();
  }
}
