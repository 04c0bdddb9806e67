// Hosts that are in an odd state, or ask for too much.
import { expect, test } from 'vitest';
import { compile } from '../identity/specimens.mjs';
import { ECHOED, inEachMode, SEEN_EMPTY, survive, treeOf } from './support.mjs';

inEachMode((mode, test) => {
  const kept = mode.containment === 'tree';

  test.for(['at first use', 'later'])('SIGCHLD is ignored, %s', async (when, context) => {
    const library = compile('cc', ['test/faults/fixtures/ignore-sigchld.c'], ['-shared', '-fPIC']);
    const input = { ...mode, when, library, tree: treeOf(context, 'deaf-child') };
    const result = await survive(context, input, async ({ echo, hold, start, fs, ...host }) => {
      if (host.when === 'later') await echo();
      try {
        process.dlopen({ exports: {} }, host.library);
      } catch {
        // It is no addon, but its constructor has run.
      }
      const ignores = (status) =>
        (BigInt(`0x${status.match(/SigIgn:\s(\w+)/)[1]}`) >> 16n) % 2n > 0;
      const echoed = await echo();
      const missing = await start('/no/such/program', []).finished;
      const stopped = await (await hold(host.tree)).stop();
      const child = await start('cat', ['/proc/self/status']).finished;
      const ignored = [fs.readFileSync('/proc/self/status', 'utf8'), child.stdout].map(ignores);
      return { echoed, missing, stopped, ignored };
    });
    expect(result).toMatchObject({
      // Without a keeper the kernel discards the status, and none is made up.
      echoed: { ...ECHOED, code: kept ? 5 : null },
      missing: { error: 'ENOENT' },
      stopped: SEEN_EMPTY,
      ignored: [true, false],
    });
  });

  test.for([[0], [1], [2], [0, 1, 2]].map((closed) => ({ closed })))(
    'the host has closed $closed',
    async ({ closed }, context) => {
      const input = { ...mode, closed, tree: treeOf(context, 'deaf-child') };
      const result = await survive(
        context,
        input,
        async ({ closed, echo, hold, start, ...host }) => {
          for (const descriptor of closed) host.fs.closeSync(descriptor);
          const inherit = async () => {
            const slots = closed.map((slot) => `[ /proc/self/fd/${slot} -ef /dev/null ]`);
            return (await start('sh', ['-c', slots.join(' && ')], { stdio: 'inherit' }).finished)
              .code;
          };
          const first = await inherit();
          const echoed = await echo();
          const { stop } = await hold(host.tree);
          return { inherited: [first, await inherit()], echoed, stopped: await stop() };
        },
      );
      expect(result).toMatchObject({ inherited: [0, 0], echoed: ECHOED, stopped: SEEN_EMPTY });
    },
  );

  test('the working directory is deleted', async (context) => {
    const input = { ...mode, tree: treeOf(context, 'deaf-child') };
    const result = await survive(context, input, async ({ echo, hold, tree, fs, directory }) => {
      const doomed = `${directory}/doomed`;
      fs.mkdirSync(doomed);
      process.chdir(doomed);
      fs.rmdirSync(doomed);
      const echoed = [];
      for (const cwd of [undefined, '/', doomed, 'below']) echoed.push(await echo({ cwd }));
      return { echoed, stopped: await (await hold(tree)).stop() };
    });
    // The shell itself may remark on where it finds itself.
    const inherited = { ...ECHOED, stderr: expect.stringMatching(/^0$/m) };
    expect(result.echoed).toEqual([inherited, ECHOED, { error: 'ENOENT' }, { error: 'ENOENT' }]);
    expect(result.stopped).toMatchObject(SEEN_EMPTY);
  });

  test('an oversized argv or environment is E2BIG, and a large one arrives whole', async (context) => {
    const result = await survive(context, mode, async ({ echo }) => {
      const words = (count, length) => Array(count).fill('x'.repeat(length));
      return [
        await echo({ args: words(1, 4 << 20) }),
        await echo({ args: words(80, 100_000) }),
        await echo({ args: words(800, 100_000) }),
        await echo({ env: { LARGE: 'x'.repeat(4 << 20) } }),
        await echo({ args: words(10_000, 100) }),
      ];
    });
    expect(result).toEqual([
      ...Array(4).fill({ error: 'E2BIG' }),
      { ...ECHOED, stderr: '10000\n' },
    ]);
  });
});

if (process.platform === 'linux') {
  test.for(['tree', 'group'])(
    'a %s inherits what the host was left open, as under Node',
    async (containment, context) => {
      const via = ['bash', '-c', 'exec "$@" 200</dev/null', 'bash'];
      const seen = await survive(
        context,
        { via, containment },
        async ({ procguard, childProcess, containment }) => {
          const look = ['readlink', ['/proc/self/fd/200']];
          const { stdout } = await procguard.run(...look, { containment });
          return [stdout, String(childProcess.execFileSync(...look))];
        },
      );
      expect(seen).toEqual(['/dev/null\n', '/dev/null\n']);
    },
  );
}
