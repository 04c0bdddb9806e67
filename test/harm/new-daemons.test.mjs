// A daemon has a moment in which to detach.
import { run, runSync, spawnSync } from 'procguard';
import { describe, expect, test } from 'vitest';
import { Subject } from '../harm/subject.mjs';
import { isAlive } from '../helpers/processes.mjs';
import { elsewhere } from '../identity/scenario.mjs';

/** Expects that ssh-agent, which has printed its pid, is the one that was spared. */
function expectAgentSpared(subject, { stdout, cleanup }) {
  const pid = Number(/SSH_AGENT_PID=(\d+)/.exec(stdout)[1]);
  const stayed = isAlive(pid);
  if (stayed) subject.own(pid);
  expect(stayed).toBe(true);
  if (cleanup) expect(cleanup).toMatchObject({ spared: [{ pid, name: 'ssh-agent' }], stopped: [] });
}

describe('a daemon whose launcher exits at once', () => {
  const agent = { needs: 'ssh-agent', command: ['ssh-agent', ['-s', '-a', 'ssh']] };

  test.for([run, runSync, spawnSync])('is spared by %o', async (call, context) => {
    const subject = new Subject(context, agent);
    const options = { cwd: subject.cwd, leftovers: 'stop', encoding: 'utf8' };
    expectAgentSpared(subject, await call(...agent.command, options));
  });

  // It makes itself undumpable, which hides its descriptors from all but root.
  test('is spared by a host without privileges', async (context) => {
    const subject = new Subject(context, agent);
    const via = process.getuid() === 0 ? ['setpriv', '--bounding-set=-all', '--inh-caps=-all'] : [];
    const input = [...agent.command, { cwd: subject.cwd }];
    expectAgentSpared(subject, await elsewhere(({ run, input }) => run(...input), { input, via }));
  });
});
