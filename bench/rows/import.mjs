import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { interleave } from '../measure.mjs';

const script = fileURLToPath(new URL('../fixtures/first-spawn.mjs', import.meta.url));
const first = (library, call) => () =>
  Number(execFileSync(process.execPath, [script, library, call]));

export default async () => {
  const [execa, peerName] =
    Number.parseInt(process.versions.node, 10) < 22
      ? ['execa', 'execa 9']
      : ['execa10', 'execa 10'];
  const { spawn, run, peer, node } = await interleave(
    {
      spawn: first('procguard', 'spawn'),
      run: first('procguard', 'run'),
      peer: first(execa, 'execa'),
      node: first('node:child_process', 'spawn'),
    },
    { rounds: 21 },
  );
  return [
    {
      name: '`import` and first `spawn`',
      ours: spawn,
      peer: node,
      peerName: 'child_process',
      aim: 1.25,
    },
    { name: '`import` and first `run`', ours: run, peer, peerName, aim: 0.15 },
  ];
};
