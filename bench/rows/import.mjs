import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { interleave } from '../measure.mjs';

const script = fileURLToPath(new URL('../fixtures/first-spawn.mjs', import.meta.url));
const firstSpawn = (library) => () => Number(execFileSync(process.execPath, [script, library]));

export default async () => {
  const [execa, peerName] =
    Number.parseInt(process.versions.node, 10) < 22
      ? ['execa', 'execa 9']
      : ['execa10', 'execa 10'];
  const times = await interleave(
    {
      ours: firstSpawn('procguard'),
      peer: firstSpawn(execa),
      floor: firstSpawn('node:child_process'),
    },
    { rounds: 31 },
  );
  return [{ name: '`import` and first spawn', ...times, peerName, aim: 0.12 }];
};
