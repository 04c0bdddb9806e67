// Members that a stop could lose sight of.
import { expect, test } from 'vitest';
import { isolated, onLinux } from '../identity/scenario.mjs';

onLinux('out of sight', () => {
  test('a member that has joined another PID namespace is ended', async (context) => {
    const scenario = async ({ spawn, childProcess, fs, until, isAlive }) => {
      const box = childProcess.spawn('unshare', ['-pf', '--kill-child', 'sleep', '600'], {
        stdio: 'ignore',
      });
      const init = await until(() =>
        fs.readFileSync(`/proc/${box.pid}/task/${box.pid}/children`, 'utf8').trim(),
      );
      const script = '(trap "" TERM; echo; exec sleep 600) & wait';
      const child = spawn('nsenter', ['-t', init, '-p', 'sh', '-c', script], { gracePeriod: 200 });
      const { pid } = await until(() => child.tree().find(({ name }) => name === 'sleep'));
      const { stopped, survivors, forced } = await child.stop();
      const named = stopped.some((member) => member.pid === pid);
      return { named, survivors, forced, alive: [isAlive(pid), isAlive(Number(init))] };
    };
    expect(await isolated(context, scenario)).toEqual({
      named: true,
      survivors: [],
      forced: true,
      alive: [false, true],
    });
  });
});
