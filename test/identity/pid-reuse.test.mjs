import { expect, test } from 'vitest';
import { isolated, onLinux } from './scenario.mjs';

onLinux('a reused pid draws no signal', () => {
  test("to a group with the leader's id, when the keeper is killed", async (context) => {
    const result = await isolated(context, async ({ fs, childProcess, spawn, once }) => {
      const nextPid = (pid) => fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
      nextPid(500);
      const child = spawn('sh', ['-c', "setsid sh -c 'echo; exec sleep 60' &"]);
      await Promise.all([once(child, 'exit'), once(child.stdout, 'data')]);
      const [daemon] = await child.tree();
      nextPid(child.pid);
      const stranger = childProcess.spawn('sleep', ['60'], { detached: true });
      const exited = once(stranger, 'exit').then(([, signal]) => signal);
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

  test('to the children of whoever takes over the root of a tree', async (context) => {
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
