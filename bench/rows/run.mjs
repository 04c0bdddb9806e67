import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { execa } from 'execa';
import { run } from 'procguard';
import { x } from 'tinyexec';
import { interleave } from '../measure.mjs';

const execFileAsync = promisify(execFile);
const echo = (start) => async () => {
  const { stdout } = await start('/bin/echo', ['hello']);
  if (!stdout.startsWith('hello')) throw new Error(`Wrong output: ${stdout}`);
};

export default async () => {
  const memory = await memoryUnderYes();
  const blocked = await interleave(
    { ours: busyTime(echo(run)), peer: busyTime(echo(execFileAsync)) },
    { rounds: 1500 },
  );
  const { ours, ...peers } = await interleave(
    { ours: echo(run), execa: echo(execa), tinyexec: echo(x) },
    { rounds: 600 },
  );
  return [
    { name: 'Event loop blocked per `run`', ...blocked, peerName: '`execFile`', aim: 0.3 },
    { name: '`run` of `/bin/echo`', ours, peer: peers.execa, peerName: 'execa 9', aim: 0.5 },
    { name: '`run` of `/bin/echo`', ours, peer: peers.tinyexec, peerName: 'tinyexec', aim: 1 },
    memory,
    await capture(),
  ];
};

/** All the time that the event loop was not waiting, from the call to the result. */
function busyTime(contender) {
  return async () => {
    const before = performance.eventLoopUtilization();
    await contender();
    return performance.eventLoopUtilization(before).active;
  };
}

async function memoryUnderYes() {
  const peak = async (timeout) => {
    let most = 0;
    const sampler = setInterval(() => {
      most = Math.max(most, process.memoryUsage.rss() / 2 ** 20);
    }, 20);
    await run('yes', [], { timeout });
    clearInterval(sampler);
    return most;
  };
  const [peer, ours] = [await peak(1000), await peak(8000)];
  return {
    name: 'Peak memory of the host under 8 s of `yes`',
    ours,
    peer,
    peerName: '1 s of it',
    unit: 'MiB',
  };
}

async function capture() {
  const size = 2 ** 28;
  const capturing = (start, options) => async () => {
    const { stdout } = await start('head', ['-c', String(size), '/dev/zero'], options);
    // Reading a character makes a string that was joined lazily pay for that now.
    if (stdout.length !== size || stdout[size >> 1] !== '\0') throw new Error('Wrong output');
  };
  const times = await interleave(
    {
      ours: capturing(run, { maxOutput: size }),
      peer: capturing(execFileAsync, { maxBuffer: size }),
    },
    { rounds: 7 },
  );
  return { name: 'Capture 256 MiB', ...times, peerName: '`execFile`', aim: 1 };
}
