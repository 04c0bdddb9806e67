import { monitorEventLoopDelay } from 'node:perf_hooks';
import * as nodePty from 'node-pty';
import { startJob } from 'procguard';
import { interleave } from '../measure.mjs';

const terminal = { columns: 80, rows: 24 };
const SIZE = 2 ** 26;
const LINE = String.raw`$'\e[32m✓\e[39m a test that has passed, and whose name fills a line \e[2m(3 ms)\e[22m'`;

export default async () => [
  ...(await flood()),
  await throughBoth("64 MiB through a job's terminal", 'cat /dev/zero'),
  await throughBoth('The same in coloured lines', `yes ${LINE}`),
];

async function throughBoth(name, source) {
  const args = ['-c', `${source} | head -c ${SIZE}`];
  const ours = async () => {
    const { stdout, droppedBytes } = await startJob('bash', args, { terminal }).result;
    if (Buffer.byteLength(stdout) + droppedBytes < SIZE) throw new Error('Output was lost');
  };
  const peer = async () => {
    const pty = nodePty.spawn('bash', args, {});
    pty.onData(() => {});
    await new Promise((resolve) => pty.onExit(resolve));
  };
  const times = await interleave({ ours, peer }, { rounds: 11 });
  return { name, ...times, peerName: 'node-pty', aim: 1.2 };
}

async function flood() {
  const script = String.raw`stty raw -echo; yes $'\e[6n'`;
  const job = startJob('bash', ['-c', script], { terminal, maxOutput: 2 ** 20 });
  const delay = monitorEventLoopDelay();
  const peakAfter = async (timeout) => {
    await job.waitFor({ timeout });
    return process.resourceUsage().maxRSS / 1024;
  };
  const peer = await peakAfter(5000);
  delay.enable();
  const ours = await peakAfter(25_000);
  delay.disable();
  await job.stop();
  const name = "Host's peak memory in 30 s of queries";
  return [
    { name, ours, peer, peerName: 'its first 5 s', unit: 'MiB', aim: 1.2 },
    {
      name: 'Longest hold of the event loop meanwhile',
      ours: delay.max / 1e6,
      peer: 100,
      peerName: 'allowed',
      aim: 1,
    },
  ];
}
