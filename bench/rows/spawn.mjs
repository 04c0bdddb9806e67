import { spawn as nodeSpawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { spawn } from 'procguard';
import { bareSpawner } from '../bare-spawn.mjs';
import { interleave } from '../measure.mjs';

const isOldNode = Number.parseInt(process.versions.node, 10) < 24;
const peerName = 'child_process';

export default async () => {
  const floor = bareSpawner();
  const untilClose = (start, options) => () => once(start('/bin/true', options), 'close');
  const contenders = { ours: untilClose(spawn), peer: untilClose(nodeSpawn), floor };
  const small = await interleave(contenders, { rounds: 2000 });
  const noInput = { stdio: ['ignore', 'pipe', 'pipe'] };
  const ignoring = await interleave(
    { ours: untilClose(spawn, noInput), peer: untilClose(nodeSpawn, noInput) },
    { rounds: 2000 },
  );
  const group = await interleave(
    { ours: untilClose(spawn, { containment: 'group' }), peer: floor },
    { rounds: 2000 },
  );
  const busy = await withBusyCores(() =>
    interleave({ ours: contenders.ours, peer: contenders.peer }, { rounds: 300 }),
  );
  const ballast = Array.from({ length: 64 }, () => Buffer.alloc(2 ** 24, 1));
  const large = await interleave(contenders, { rounds: 200 });
  floor.end();
  return [
    {
      name: 'Guarded spawn to `close`, small host',
      ...small,
      peerName,
      aim: isOldNode ? 0.85 : 0.55,
    },
    { name: 'The same with stdin ignored', ...ignoring, peerName, aim: isOldNode ? 0.85 : 0.55 },
    { name: 'The same with every core busy', ...busy, peerName },
    {
      name: `The same with ${ballast.length / 64} GiB of Buffers`,
      ...large,
      peerName,
      aim: isOldNode ? 0.06 : 0.05,
    },
    { name: "`containment: 'group'`", ...group, peerName: 'bare `posix_spawn`' },
    await keeperMemory(),
    await descriptors(),
  ];
};

async function withBusyCores(measure) {
  const spin = () => spawn('sh', ['-c', 'while :; do :; done']);
  const spinners = Array.from({ length: availableParallelism() }, spin);
  try {
    return await measure();
  } finally {
    await Promise.all(spinners.map((spinner) => spinner.stop()));
  }
}

async function keeperMemory() {
  const child = spawn('cat');
  child.stdin.write('.');
  await once(child.stdout, 'data');
  const dirty = (pid) =>
    Number(/Private_Dirty: +(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]);
  const [{ pid, ppid }] = child.tree();
  const row = {
    name: 'Private dirty memory of a keeper',
    ours: dirty(ppid),
    peer: dirty(pid),
    peerName: '`cat`',
  };
  await child.stop();
  return { ...row, unit: 'KiB', aim: 64 / row.peer };
}

async function descriptors() {
  const [ours, peer] = [await descriptorsOfOneMore(spawn), await descriptorsOfOneMore(nodeSpawn)];
  const name = 'Descriptors for each child with three pipes';
  return { name, ours, peer, peerName, unit: 'fds', aim: (peer + 2) / peer };
}

/** From 100 children to 200, once they have run for long enough to be watched. */
async function descriptorsOfOneMore(start) {
  const children = [];
  const addHundred = async () => {
    children.push(...Array.from({ length: 100 }, () => start('cat')));
    await delay(1000);
    return readdirSync('/proc/self/fd').length;
  };
  const [before, after] = [await addHundred(), await addHundred()];
  for (const child of children) child.stdin.end();
  await Promise.all(children.map((child) => once(child, 'close')));
  return (after - before) / 100;
}
