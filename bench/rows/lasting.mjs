import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { processInfo, startJob } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { interleave } from '../measure.mjs';

const MIB = 2 ** 20;
const FLOOD = 256 * MIB;
const LINE = 64;
const IDLE_SECONDS = 5;

export default async function lastingRows() {
  const root = mkdtempSync(join(tmpdir(), 'procguard-bench-'));
  const ledger = openLedger({ dir: join(root, 'ledger'), owner: 'bench' });
  const server = ['-S', join(root, 'tmux'), '-f', '/dev/null'];
  const tmux = (...args) => execFileSync('tmux', [...server, ...args], { maxBuffer: 8 * MIB });
  try {
    // It keeps the server up, so that no round pays for the server's start.
    tmux('new-session', '-d', 'sleep', '600', ';', 'set', '-g', 'history-limit', String(MIB));
    try {
      return [
        await starting(ledger, tmux),
        await attaching(ledger, tmux),
        await flooding(ledger),
        ...(await idling(ledger, 'that has printed a line', 0)),
        ...(await idling(ledger, `that has printed ${FLOOD / MIB} MiB`, FLOOD)),
      ];
    } finally {
      tmux('kill-server');
    }
  } finally {
    await ledger.stop();
    rmSync(root, { recursive: true, force: true });
  }
}

/** Times `action`, and not the `undo` that gets its result. */
const timing = (action, undo) => async () => {
  const start = performance.now();
  const result = await action();
  const elapsed = performance.now() - start;
  await undo(result);
  return elapsed;
};

async function starting(ledger, tmux) {
  const ours = timing(
    () => ledger.startJob('start', 'sleep', ['600']),
    () => ledger.stop('start'),
  );
  const peer = timing(
    () => tmux('new-session', '-d', '-s', 'start', 'sleep', '600'),
    () => tmux('kill-session', '-t', 'start'),
  );
  const times = await interleave({ ours, peer }, { rounds: 100 });
  return { name: 'Start of a lasting job', ...times, peerName: 'tmux new-session -d', aim: 1 };
}

async function attaching(ledger, tmux) {
  const script = `seq -f %0${LINE - 1}.0f ${MIB / LINE}; echo done; exec sleep 600`;
  const history = () => String(tmux('capture-pane', '-p', '-S', '-', '-t', 'history'));
  tmux('new-session', '-d', '-s', 'history', 'sh', '-c', script);
  const first = await ledger.startJob('history', 'sh', ['-c', script]);
  await first.waitFor({ output: 'done' });
  first.detach();
  while (!history().includes('done')) await delay(50);

  const checkWhole = ({ length }) => {
    if (length < MIB) throw new Error(`Got ${length} bytes of the history`);
  };
  const attach = async () => {
    const job = await ledger.attach('history');
    checkWhole(job.read().text);
    return job;
  };
  const contenders = {
    ours: timing(attach, (job) => job.detach()),
    peer: timing(history, checkWhole),
  };
  const times = await interleave(contenders, { rounds: 50 });
  await ledger.stop('history');
  return { name: 'Attach, with 1 MiB to replay', ...times, peerName: 'tmux capture-pane', aim: 1 };
}

// The table compares times, so 0.7 of the rate is 1 / 0.7 of the time.
async function flooding(ledger) {
  const call = ['head', ['-c', String(FLOOD), '/dev/zero']];
  const toEnd = async (job) => {
    await job.result;
    if (job.cursor !== FLOOD) throw new Error(`Got ${job.cursor} bytes`);
  };
  const ours = timing(
    () => ledger.startJob('flood', ...call).then(toEnd),
    () => ledger.remove('flood'),
  );
  const times = await interleave({ ours, peer: () => toEnd(startJob(...call)) }, { rounds: 9 });
  const name = `${FLOOD / MIB} MiB through a lasting job`;
  return { name, ...times, peerName: 'a plain job', aim: 1 / 0.7 };
}

async function idling(ledger, what, size) {
  const script = `head -c ${size} /dev/zero; echo; exec sleep 600`;
  const job = await ledger.startJob('idle', 'sh', ['-c', script]);
  while (job.cursor <= size) await delay(20);
  const keeper = (await processInfo(job.pid)).ppid;
  const both = [keeper, (await processInfo(keeper)).ppid];
  job.detach();
  await delay(1000);
  const before = sum(both.map(switchesOf));
  await delay(IDLE_SECONDS * 1000);
  const wakeUps = sum(both.map(switchesOf)) - before;
  const dirty = sum(
    both.map((pid) => total(`/proc/${pid}/smaps_rollup`, /Private_Dirty:\s+(\d+)/g)),
  );
  await ledger.stop('idle');
  return [
    {
      name: `Wake-ups in ${IDLE_SECONDS} s of a detached job ${what}`,
      ours: wakeUps,
      peer: IDLE_SECONDS,
      peerName: 'one a second',
      aim: 0,
      unit: 'times',
    },
    {
      name: 'Private dirty memory of its steward and keeper',
      ours: dirty,
      peer: 256,
      peerName: 'allowed',
      aim: 1,
      unit: 'KiB',
    },
  ];
}

function switchesOf(pid) {
  const ofThread = (id) => total(`/proc/${pid}/task/${id}/status`, /ctxt_switches:\s+(\d+)/g);
  return sum(readdirSync(`/proc/${pid}/task`).map(ofThread));
}

function total(file, pattern) {
  return sum([...readFileSync(file, 'latin1').matchAll(pattern)].map(([, count]) => Number(count)));
}

function sum(numbers) {
  return numbers.reduce((all, number) => all + number, 0);
}
