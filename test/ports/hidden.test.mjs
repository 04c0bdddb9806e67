import { expect, test } from 'vitest';
import { needTwoUsers } from '../helpers/requirements.mjs';
import { denying } from '../identity/sandbox.mjs';
import { onLinux, shell } from '../identity/scenario.mjs';
import { inOwnNetwork, tcp, UNPRIVILEGED } from './network.mjs';

onLinux('a port whose owner cannot be read', () => {
  test("is listed without a pid, also in a tree, and no other's with it", async (context) => {
    const { stranger, ...seen } = await inOwnNetwork(
      context,
      async ({ launch, spawn, input, listeningPorts, findProcesses, once }) => {
        const { pid: stranger } = await launch(['tcp,::1,79'], input.listener);
        const steps = ['tcp,::1,80', 'own-network', 'tcp,::,81', 'undumpable'];
        const child = spawn(input.listener.file, steps, { stdio: Array(4).fill('pipe') });
        await once(child.stdout, 'data');
        return {
          stranger,
          all: await listeningPorts(),
          tree: await child.ports(),
          ofStranger: await listeningPorts({ pids: [stranger] }),
          found: await findProcesses({ port: 80, allUsers: true }),
        };
      },
      { via: UNPRIVILEGED },
    );
    expect(seen).toEqual({
      all: [tcp('::1', 79, stranger), tcp('::1', 80)],
      tree: [tcp('::1', 80), tcp('::', 81)],
      ofStranger: [tcp('::1', 79, stranger)],
      found: [],
    });
  });

  // Without hidepid the owner's user can be read, and rules out the third user's port.
  test.for([
    [0, [tcp('::1', 8000)]],
    [2, [tcp('::1', 8000), tcp('::1', 8001)]],
  ])("is listed for another user's process under hidepid=%i", async ([level, ofPid], context) => {
    needTwoUsers(context);
    const seen = await inOwnNetwork(
      context,
      async ({ launch, input, listeningPorts, fs }) => {
        const { pid } = await launch(['tcp,::1,8000'], input.listener);
        // By descriptor, since that user may not be able to reach the file.
        const stdio = ['ignore', 'pipe', 'inherit', 'pipe', fs.openSync(input.listener.file)];
        await launch(['tcp,::1,8001'], { file: '/proc/self/fd/4', uid: 4000, stdio });
        await listeningPorts();
        process.setgroups([]);
        process.setgid(4001);
        process.setuid(4001);
        return [await listeningPorts(), await listeningPorts({ pids: [pid] })];
      },
      { via: shell(`mount -t proc -o hidepid=${level} proc /proc && exec "$@"`) },
    );
    expect(seen).toEqual([[tcp('::1', 8000), tcp('::1', 8001)], ofPid]);
  });
});

onLinux("where a sandbox denies the kernel's tables", () => {
  test.for([
    ['', 'no error'],
    ['sock-diag', 'ERR_PROCGUARD_UNREADABLE'],
  ])('a listing without %j ends with %s', async ([off, code], context) => {
    const seen = await inOwnNetwork(
      context,
      async ({ codeOf, listeningPorts, childProcess, input }) => {
        const tree = childProcess.spawnSync(process.execPath, [input.cli, 'tree', process.pid]);
        return [await codeOf(listeningPorts), tree.status, `${tree.stdout}`, `${tree.stderr}`];
      },
      { via: denying('/net/tcp'), env: { PROCGUARD_DISABLE: off } },
    );
    const complaint = expect.stringMatching(off ? /listening ports.*EACCES/ : /^$/);
    expect(seen).toEqual([code, 0, expect.stringContaining('2 processes'), complaint]);
  });
});
