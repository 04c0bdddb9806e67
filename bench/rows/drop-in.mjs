import * as node from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { spawnSync } from 'procguard';
import { interleave } from '../measure.mjs';

const ALLOWED_LOAD_MS = 10;
const peerName = 'child_process';
const fixture = (name) => fileURLToPath(new URL(`../fixtures/${name}.mjs`, import.meta.url));
const script = fixture('import-time');
const importing = (library) => () => Number(node.execFileSync(process.execPath, [script, library]));

export default async () => {
  const blocking = await interleave(
    { ours: () => spawnSync('/bin/true'), peer: () => node.spawnSync('/bin/true') },
    { rounds: 1000 },
  );
  const load = await interleave(
    { ours: importing('procguard/register'), peer: importing('node:child_process') },
    { rounds: 21 },
  );
  return [
    { name: '`spawnSync`', ...blocking, peerName, aim: 0.55 },
    { name: 'Loading the preload', ...load, peerName, aim: 1 + ALLOWED_LOAD_MS / load.peer },
    {
      name: 'Spawn under the preload, with 1 GiB of Buffers',
      ...(await inLargeHosts()),
      peerName,
      aim: 0.2,
    },
  ];
};

async function inLargeHosts() {
  const hosts = [['--import', 'procguard/register'], []].map((flags) =>
    node.spawn(process.execPath, [...flags, fixture('large-host')]),
  );
  const [ours, peer] = hosts.map((host) => async () => {
    host.stdin.write('.');
    const [elapsed] = await once(host.stdout, 'data');
    return Number(elapsed);
  });
  try {
    return await interleave({ ours, peer }, { rounds: 100 });
  } finally {
    for (const host of hosts) host.stdin.end();
  }
}
