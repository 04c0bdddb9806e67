import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { sized } from '../helpers/tiers.mjs';
import { isolated, onLinux } from '../identity/scenario.mjs';
import { specimenProgram } from '../identity/specimens.mjs';

const PIDFD_SEND_SIGNAL = 424;
const PIDFD_OPEN = 434;
const { EPERM, ENOSYS } = constants.errno;

// Each newcomer gets the pid of the last, and is the recorded process of the next round.
async function reuse({ childProcess, fs, input: rounds, specimenProgram, ...api }) {
  const pid = 500;
  const tally = {};
  const count = (what) => {
    tally[what] = (tally[what] ?? 0) + 1;
  };
  const stdio = ['ignore', 'ignore', 'ignore', 'pipe'];
  let stale;
  for (let round = 0; round <= rounds; round++) {
    fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
    const child = childProcess.spawn(specimenProgram(), { stdio, detached: true });
    const exited = new Promise((resolve) => child.on('exit', (_, signal) => resolve(signal)));
    if (stale) {
      count(`pid ${child.pid}`);
      count(`check ${api.checkIdentity(stale)}`);
      count(`signal ${api.signalProcess(stale, 'SIGKILL')}`);
      count(`group ${api.signalGroup(stale, 'SIGKILL')}`);
      count(`stop ${JSON.stringify(await api.stopProcess(stale, { gracePeriod: 0, tree: true }))}`);
      count(`exited ${await api.waitForExit(stale)}`);
    }
    stale = api.identify(pid, { followExec: round % 2 === 0 });
    api.signalProcess(stale, 'SIGUSR2');
    count(`died of ${await exited}`);
  }
  return tally;
}

onLinux('no signal reaches the next owner of a pid', () => {
  test.concurrent.for([
    ['with all that the kernel has', sized(100, 1000), {}],
    ['with pidfd_open denied by seccomp', sized(50, 1000), { deny: [PIDFD_OPEN, EPERM] }],
    ['with pidfd_open missing', sized(20, 50), { deny: [PIDFD_OPEN, ENOSYS] }],
    ['with only pidfd_send_signal denied', sized(20, 50), { deny: [PIDFD_SEND_SIGNAL, EPERM] }],
    [
      'with pidfds that have no unique id',
      sized(50, 100),
      { env: { PROCGUARD_DISABLE: 'pidfd-id' } },
    ],
  ])('%s, %d times', { timeout: 240_000 }, async ([, rounds, { deny, env }], context) => {
    const via = deny ? [specimenProgram(), 'deny', ...deny.map(String)] : [];
    expect(await isolated(context, reuse, { input: rounds, via, env })).toEqual({
      'pid 500': rounds,
      'check different': rounds,
      'signal different': rounds,
      'group different': rounds,
      'stop {"stopped":[],"survivors":[],"forced":false}': rounds,
      'exited true': rounds,
      'died of SIGUSR2': rounds + 1,
    });
  });
});
