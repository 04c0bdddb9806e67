// Crowds and storms that no guard holds. scale/fallbacks.test.mjs runs these again.

import { descendants, descendantsSync, identify } from 'procguard';
import { expect, test } from 'vitest';
import { sized } from '../helpers/tiers.mjs';
import { elsewhere, isolated, onLinux, shell } from '../identity/scenario.mjs';
import { pidsOf, sorted, start } from '../identity/specimens.mjs';

onLinux('stopProcess', () => {
  test.for([
    ['members that keep forking', 'breed', 0],
    ['members that fork through the grace period', 'breed', 30],
    ['a child that is born of the signal', 'late-child', 100],
  ])('with tree, leaves nothing of %s', async ([, mode, gracePeriod], context) => {
    const result = await isolated(
      context,
      async ({ launch, identify, stopProcess, input, fs, isAlive }) => {
        const { pid } = await launch([input.mode]);
        const { gracePeriod } = input;
        const { survivors, forced } = await stopProcess(identify(pid), { tree: true, gracePeriod });
        const alive = fs.readdirSync('/proc').map(Number).filter(Boolean).filter(isAlive);
        return { survivors, forced, alive };
      },
      { input: { mode, gracePeriod } },
    );
    expect(result).toEqual({ survivors: [], forced: true, alive: [1] });
  });

  test.concurrent.for([
    ['misses nobody who was born meanwhile', { shape: 'breed', seconds: 1.2 }],
    ['still gives the killed time to go', { shape: 'fan 100', seconds: 2.6 }],
  ])('with tree, a caller that is held up before SIGKILL %s', async ([, input], context) => {
    const stopWithPause = async ({ input, childProcess, specimenProgram, fs, isAlive, ...api }) => {
      // With job control, `wait` returns as soon as the root is suspended.
      const script = `set -m; "$0" ${input.shape} >/dev/null & echo $!; wait $!
        kill -STOP $PPID; sleep ${input.seconds}; kill -CONT $PPID; read -r`;
      const stdio = ['pipe', 'pipe', 'ignore', 'pipe'];
      const watcher = childProcess.spawn('bash', ['-c', script, specimenProgram()], { stdio });
      const pid = Number(await new Promise((resolve) => watcher.stdout.once('data', resolve)));
      const inGroup = (member) => {
        try {
          return fs.readFileSync(`/proc/${member}/stat`, 'utf8').split(' ')[4] === String(pid);
        } catch {
          return false;
        }
      };
      const alive = () => fs.readdirSync('/proc').filter(inGroup).map(Number).filter(isAlive);
      await api.until(() => alive().length > 4, 'the tree grows');
      const options = { tree: true, gracePeriod: 0 };
      const { survivors, unverified = '' } = await api.stopProcess(api.identify(pid), options);
      return { survivors, unverified, alive: alive() };
    };
    // PID 1 cannot be suspended from within its namespace.
    const result = await isolated(context, stopWithPause, { input, via: shell('"$@"; exit $?') });
    expect(result).toEqual({ survivors: [], unverified: '', alive: [] });
  });
});

onLinux('waitForExit', () => {
  test("1,000 at once take one thread, and none of libuv's", async () => {
    const result = await elsewhere(
      async ({ launch, identify, waitForExit, fs }) => {
        const { others, end } = await launch(['fan', 1000]);
        const threads = () => fs.readdirSync('/proc/self/task').length;
        // libuv starts its pool at first use.
        await fs.promises.stat('/');
        const before = threads();
        const waits = others.map((pid) => waitForExit(identify(pid)));
        // This needs the pool's only thread.
        await fs.promises.stat('/');
        const added = threads() - before;
        await end();
        return { added, exited: (await Promise.all(waits)).filter(Boolean).length };
      },
      { env: { UV_THREADPOOL_SIZE: '1' } },
    );
    expect(result).toEqual({ added: 1, exited: 1000 });
  });
});

onLinux('descendants', () => {
  test('finds more children than one read lists', async (context) => {
    const { pid, others } = await start(context, ['fan', 1000]);
    expect(pidsOf(await descendants(pid))).toEqual(sorted(others));
    expect(pidsOf(descendantsSync(identify(pid)))).toEqual(sorted(others));
  });

  test('takes in no stranger while pids are reused all the time', async (context) => {
    const result = await isolated(
      context,
      async ({ childProcess, fs, descendantsSync, input }) => {
        // Both trees fight over the same few pids, and only their sessions tell them apart.
        const churn = `sleep 600 & while :; do echo 199 > /proc/sys/kernel/ns_last_pid; ( (:) ; (:) ; : ); done`;
        const options = { detached: true, stdio: 'ignore' };
        const [ours] = [0, 1].map(() => childProcess.spawn('sh', ['-c', churn], options));
        const tally = { members: 0, strangers: 0 };
        for (const end = performance.now() + input; performance.now() < end || !tally.members; ) {
          for (const { sid } of descendantsSync(ours.pid)) {
            tally[sid === ours.pid ? 'members' : 'strangers']++;
          }
        }
        return { ...tally, lastPid: Number(fs.readFileSync('/proc/sys/kernel/ns_last_pid')) };
      },
      { input: sized(300, 1500) },
    );
    expect(result.strangers).toBe(0);
    expect(result.lastPid).toBeLessThan(300);
  });
});
