import { expect, test } from 'vitest';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { needProgram, needTwoUsers } from '../helpers/requirements.mjs';
import { CLEAN_EXIT, pidsOf } from './guarded.mjs';
import { hostOf, scenarioCommand } from './scenario.mjs';

// Without CAP_KILL, root cannot signal another user's process: to it, that is a sudo descendant.
async function stopWithForeignMember({ procguard, containment, once, report, go }) {
  const script = `setpriv --reuid=65534 sh -c 'echo $$; exec cat <&3' & wait`;
  const stdio = ['ignore', 'pipe', 'inherit', 'pipe'];
  const child = procguard.spawn('sh', ['-c', script], { containment, stdio });
  const member = Number(await once(child.stdout, 'data'));
  report({ pids: { leader: child.pid, member } });
  report({ stopped: await child.stop({ gracePeriod: 20 }) });
  await go();
  process.exit(0);
}

if (process.platform === 'linux') {
  test.for(['tree', 'group'])(
    'a member of a %s that may not be killed is named',
    async (containment, context) => {
      needTwoUsers(context);
      needProgram(context, 'setpriv');
      const command = scenarioCommand(stopWithForeignMember, { containment }).flat();
      const host = hostOf(context, [
        'setpriv',
        ['--bounding-set=-kill', '--inh-caps=-kill', ...command],
      ]);
      const { leader, member } = await host.next('pids');
      const report = await host.next('stopped');
      expect(report).toMatchObject({ survivors: [{ pid: member, name: 'cat' }], forced: true });
      expect(pidsOf(report.stopped)).toEqual([leader]);
      expect([leader, member].map(isAlive)).toEqual([false, true]);

      // The survivor reads a pipe that closes with the host.
      host.go();
      expect(await host.status).toEqual(CLEAN_EXIT);
      await untilGone(member);
    },
  );
}
