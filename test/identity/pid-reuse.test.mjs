import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { isolated, onLinux } from './scenario.mjs';
import { specimenProgram } from './specimens.mjs';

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
    ['with all that the kernel has', 1000, {}],
    ['with pidfd_open denied by seccomp', 1000, { deny: [PIDFD_OPEN, EPERM] }],
    ['with pidfd_open missing', 50, { deny: [PIDFD_OPEN, ENOSYS] }],
    ['with only pidfd_send_signal denied', 50, { deny: [PIDFD_SEND_SIGNAL, EPERM] }],
    ['with pidfds that have no unique id', 100, { env: { PROCGUARD_DISABLE: 'pidfd-id' } }],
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

  test("nor a group with the leader's id, when the keeper is killed", async (context) => {
    const result = await isolated(context, async ({ fs, childProcess, spawn }) => {
      const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));
      const nextPid = (pid) => fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
      nextPid(500);
      const child = spawn('sh', ['-c', "setsid sh -c 'echo; exec sleep 60' &"]);
      await Promise.all([next(child, 'exit'), next(child.stdout, 'data')]);
      const [daemon] = await child.tree();
      nextPid(child.pid);
      const stranger = childProcess.spawn('sleep', ['60'], { detached: true });
      const exited = new Promise((resolve) => stranger.on('exit', (_, signal) => resolve(signal)));
      process.kill(daemon.ppid, 'SIGKILL');
      const { stopped } = await child.ended;
      stranger.kill('SIGUSR2');
      return {
        reused: stranger.pid === child.pid,
        stoppedDaemonAlone: stopped.map(({ pid }) => pid).join() === String(daemon.pid),
        diedOf: await exited,
      };
    });
    expect(result).toEqual({ reused: true, stoppedDaemonAlone: true, diedOf: 'SIGUSR2' });
  });

  test('nor its children, when it takes over the root of a tree', async (context) => {
    const result = await isolated(context, async ({ fs, launch, identify, descendants }) => {
      const launchAt = (pid, args) => {
        fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
        return launch(args);
      };
      const first = await launchAt(500, ['plain']);
      const stale = identify(first.pid);
      await first.end();
      const second = await launchAt(500, ['fan', 2]);
      return [second.pid, (await descendants(stale)).length, (await descendants(500)).length];
    });
    expect(result).toEqual([500, 0, 2]);
  });
});
