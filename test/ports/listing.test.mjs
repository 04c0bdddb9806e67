import { findProcesses, listeningPorts } from 'procguard';
import { describe, expect, test } from 'vitest';
import { onLinux } from '../identity/scenario.mjs';
import { inOwnNetwork, tcp, udp } from './network.mjs';

test.for([
  [null, 'ERR_INVALID_ARG_TYPE', /"query"/],
  [{ port: '80' }, 'ERR_INVALID_ARG_TYPE', /query\.port/],
  [{ port: 0 }, 'ERR_OUT_OF_RANGE', /query\.port.*1 to 65535/],
  [{ port: 65536 }, 'ERR_OUT_OF_RANGE', /query\.port.*65536/],
  [{ port: 1.5 }, 'ERR_OUT_OF_RANGE', /query\.port/],
  [{ pids: 1 }, 'ERR_INVALID_ARG_TYPE', /query\.pids/],
  [{ pids: [1, -1] }, 'ERR_OUT_OF_RANGE', /query\.pids\[1\]/],
])('the query %j is refused', async ([query, code, message]) => {
  const error = { code, message: expect.stringMatching(message) };
  await expect(listeningPorts(query)).rejects.toMatchObject(error);
  if (!query?.pids) await expect(findProcesses(query)).rejects.toMatchObject(error);
});

onLinux('ports', () =>
  describe.for(['', 'sock-diag'])('without %j', (off) => {
    const play = (context, body) =>
      inOwnNetwork(context, body, { env: { PROCGUARD_DISABLE: off } });

    test('are those that listen, once each, in order', async (context) => {
      const { pid, before, ports } = await play(context, async (api) => {
        const before = await api.listeningPorts();
        const listening = ['udp,::1,9', 'tcp,::,7', 'dup', 'tcp,::,7', 'udp,0.0.0.0,7'];
        const others = ['tcp-bound,127.0.0.1,5', 'udp-connected,127.0.0.1,6'];
        const steps = [...listening, 'tcp,127.0.0.1,65535', ...others];
        const { pid } = await api.launch(steps, api.input.listener);
        const client = api.childProcess.spawn('bash', [
          '-c',
          'exec 4<>/dev/tcp/127.0.0.1/65535 && echo && read',
        ]);
        await api.once(client.stdout, 'data');
        return { pid, before, ports: await api.listeningPorts() };
      });
      expect(before).toEqual([]);
      expect(ports).toEqual([
        tcp('::', 7, pid),
        udp('0.0.0.0', 7, pid),
        udp('::1', 9, pid),
        tcp('127.0.0.1', 65535, pid),
      ]);
    });

    test('are selected by number and by process, and name all who share', async (context) => {
      const { a, child, b, found } = await play(context, async ({ launch, input, ...api }) => {
        const first = await launch(['tcp,::1,80', 'fork', 'tcp,::1,81'], input.listener);
        // Enough for the search to be split between threads, with an owner in each half.
        await launch(['fan', 70]);
        const { pid: b } = await launch(['udp,::1,80'], input.listener);
        const [a, child] = [first.pid, ...first.others];
        const queries = [{ port: 80 }, { port: 82 }, { pids: [a, a] }, { pids: [a, b], port: 80 }];
        const found = [];
        for (const query of [...queries, { pids: [] }, { pids: [30_000] }]) {
          found.push(await api.listeningPorts(query));
        }
        for (const query of [
          { port: 80 },
          { port: 81, name: 'listener' },
          { port: 81, name: 'x' },
        ]) {
          found.push(api.pidsOf(await api.findProcesses(query)));
        }
        return { a, child, b, found };
      });
      expect(found).toEqual([
        [tcp('::1', 80, a), tcp('::1', 80, child), udp('::1', 80, b)],
        [],
        [tcp('::1', 80, a), tcp('::1', 81, a)],
        [tcp('::1', 80, a), udp('::1', 80, b)],
        [],
        [],
        [a, child, b],
        [a],
        [],
      ]);
    });

    test('are all there when the kernel answers in many parts', async (context) => {
      const ports = await play(context, async ({ launch, input, listeningPorts }) => {
        const steps = Array.from({ length: 900 }, (_, index) => `tcp,::1,${index + 1}`);
        await launch(steps, input.listener);
        return (await listeningPorts()).map(({ port, pid }) => pid && port);
      });
      expect(ports).toEqual(Array.from({ length: 900 }, (_, index) => index + 1));
    });

    test("of a member in another network are the tree's, and not this network's", async (context) => {
      const { pid, ...seen } = await play(context, async ({ spawn, input, ...api }) => {
        const steps = ['tcp,::1,80', 'own-network', 'tcp,0.0.0.0,81', 'udp,::,82'];
        const child = spawn(input.listener.file, steps, { stdio: Array(4).fill('pipe') });
        await api.once(child.stdout, 'data');
        return { pid: child.pid, tree: await child.ports(), here: await api.listeningPorts() };
      });
      expect(seen).toEqual({
        tree: [tcp('::1', 80, pid), tcp('0.0.0.0', 81, pid), udp('::', 82, pid)],
        here: [tcp('::1', 80, pid)],
      });
    });
  }),
);

onLinux('the owner of a port', () => {
  test('is found after its first thread has ended', async (context) => {
    const { pid, seen } = await inOwnNetwork(context, async ({ launch, input, ...api }) => {
      const { pid } = await launch(['tcp,::1,80', 'first-thread-ends'], input.listener);
      await api.until(() => api.stateOf(pid) === 'Z');
      return { pid, seen: [await api.listeningPorts(), await api.listeningPorts({ pids: [pid] })] };
    });
    expect(seen).toEqual([[tcp('::1', 80, pid)], [tcp('::1', 80, pid)]]);
  });

  test("is not a member because it has a dead member's pid", async (context) => {
    const seen = await inOwnNetwork(
      context,
      async ({ launch, input, fs, core, identify, delay }) => {
        const start = () => {
          fs.writeFileSync('/proc/sys/kernel/ns_last_pid', '499');
          return launch(['tcp,::1,80'], input.listener);
        };
        const first = await start();
        const stale = identify(first.pid);
        await first.end();
        // Start times have ticks of 10 ms, and not every kernel has more to tell two processes by.
        await delay(20);
        const fresh = identify((await start()).pid);
        return [stale.pid, await core.portsOf([stale]), await core.portsOf([fresh])];
      },
    );
    expect(seen).toEqual([500, [], [tcp('::1', 80, 500)]]);
  });

  test("is spared by findProcesses if it is in the caller's group", async (context) => {
    const { pid, found } = await inOwnNetwork(context, async ({ launch, input, ...api }) => {
      const { pid } = await launch(['tcp,::1,80'], { ...input.listener, detached: false });
      const find = async (query) => api.pidsOf(await api.findProcesses({ port: 80, ...query }));
      return { pid, found: [await find({}), await find({ includeProtected: true })] };
    });
    expect(found).toEqual([[], [pid]]);
  });
});
