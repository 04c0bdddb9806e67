// Hosts from which the kernel withholds /proc or pidfds.
import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { specimen } from '../gauntlet/specimen.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { product } from '../helpers/tiers.mjs';
import { shell, withoutProc } from '../identity/scenario.mjs';
import { compile } from '../identity/specimens.mjs';
import { modes } from './isolated-host.mjs';
import {
  ECHOED,
  expectEndsWithHost,
  hostEndings,
  SEEN_EMPTY,
  survive,
  treeOf,
} from './support.mjs';

// A process that is not dumpable is hidden even from its own user, unless that has capabilities or
// is in the mount's group, which is root's by default.
function hidepid(level) {
  const group = process.getuid() === 0 ? ',gid=65533' : '';
  const mount = `mount -o remount,hidepid=${level}${group} /proc`;
  return shell(`${mount} && exec setpriv --bounding-set=-all --inh-caps=-all "$@"`);
}

function denying(calls, error) {
  const program = compile('cc', ['test/faults/fixtures/deny-pidfd.c']);
  return [program, String(constants.errno[error]), calls];
}

const NO_TABLE = { limit: /Other processes cannot be read/, visible: 'ERR_PROCGUARD_UNREADABLE' };
const HIDDEN = { shape: 'odd-name', hidden: true };
const NO_PIDFD = { limit: /Signals cannot be pinned/ };

const sandboxes = [
  { name: 'no /proc', via: withoutProc, ...NO_TABLE },
  {
    name: 'no /proc and no pidfd',
    via: () => [...withoutProc(), ...denying('both', 'ENOSYS')],
    ...NO_TABLE,
  },
  { name: 'hidepid=1', via: () => hidepid(1), ...HIDDEN },
  { name: 'hidepid=2', via: () => hidepid(2), ...HIDDEN },
  { name: 'pidfd calls give EPERM', via: () => denying('both', 'EPERM'), ...NO_PIDFD },
  { name: 'pidfd calls give ENOSYS', via: () => denying('both', 'ENOSYS'), ...NO_PIDFD },
  { name: 'pidfd_open gives EPERM', via: () => denying('open', 'EPERM'), ...NO_PIDFD },
  { name: 'pidfd_send_signal gives EPERM', via: () => denying('signal', 'EPERM'), ...NO_PIDFD },
];

async function useEverything({ echo, hold, tree, procguard, fs }) {
  const echoed = await echo();
  const { guard, stop } = await hold(tree);
  const orCode = (look) =>
    Promise.resolve()
      .then(look)
      .catch(({ code }) => code);
  const { pid } = guard.identity;
  return {
    echoed,
    containment: guard.containment,
    limits: procguard.capabilities().limits.join('\n'),
    readable: await orCode(() => fs.readFileSync(`/proc/${pid}/stat`).length > 0),
    visible: await orCode(() => guard.tree().some((member) => member.pid === pid)),
    stopped: await stop(),
  };
}

const rows = product(sandboxes, modes).map(([sandbox, { api, containment }]) => [
  sandbox.name,
  api,
  containment,
  sandbox,
]);

describeMatrix(process.platform === 'linux' ? rows : [])(
  '%s: %s, %s',
  ([, api, containment, sandbox], test) => {
    const mode = { api, containment };
    const { via, limit, hidden, visible = true } = sandbox;
    const shape = sandbox.shape ?? (mode.containment === 'tree' ? 'deep' : 'deaf-child');

    test('commands run, trees are stopped, and the limit is reported', async (context) => {
      const input = { ...mode, via: via(), tree: treeOf(context, shape) };
      const result = await survive(context, input, useEverything);
      expect(result).toMatchObject({ echoed: ECHOED, containment: mode.containment });
      // A group's zombie leader can be told from its live members only through /proc.
      // Under hidepid that matters only if the leader hid before its group could be pinned.
      const blind =
        mode.containment === 'group' && (hidden ? result.stopped.unverified : visible !== true);
      const admitted = { survivors: [], unverified: expect.stringContaining('process table') };
      expect(result.stopped).toMatchObject(blind ? admitted : SEEN_EMPTY);
      if (hidden) expect(result.readable).toMatch(/^(ENOENT|EPERM)$/);
      else expect(result).toMatchObject({ visible, limits: expect.stringMatching(limit) });
    });

    // Once the host is dead, it no longer matters which function started the tree.
    if (mode.api !== 'spawn') return;
    test.for(hostEndings(mode))('a tree ends with its host: %s', ([how, status], context) => {
      const input = { ...mode, via: via(), how, status, specimen: specimen(context, shape) };
      return expectEndsWithHost(context, input, async ({ hold, tree, endHost, how }) => {
        await hold(tree);
        await endHost(how);
      });
    });
  },
);

if (process.platform === 'linux') {
  test('a wrapped tree ends with a host that can no longer be read', (context) => {
    const input = { status: 137, specimen: specimen(context, 'deep') };
    return expectEndsWithHost(context, input, async ({ procguard, childProcess, ...host }) => {
      const { command, args } = procguard.wrap(...host.tree.command, { gracePeriod: 20 });
      childProcess.spawn(command, args, { stdio: 'ignore' });
      const log = `${host.tree.directory}/log`;
      await host.until(() => host.fs.readFileSync(log, 'utf8').includes('ready'));
      childProcess.execFileSync('mount', ['-t', 'tmpfs', 'none', '/proc']);
      await host.endHost('SIGKILL');
    });
  });
}
