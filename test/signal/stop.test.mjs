import { constants } from 'node:os';
import { basename, join } from 'node:path';
import { identify, signalProcess, stopProcess } from 'procguard';
import { expect, test } from 'vitest';
import { isAlive, until } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';
import { compile, pidsOf, sorted, start, stateOf } from '../identity/specimens.mjs';
import { startDaemon } from '../ledger/helpers.mjs';

const patient = { gracePeriod: 50_000 };

function withFailingSignals(context, input, body) {
  const library = compile('cc', ['test/signal/fixtures/failing-signals.c'], ['-shared', '-fPIC']);
  const SIGNAL_LOG = join(scratchDirectory(context), 'signals');
  const preloads = [process.env.LD_PRELOAD ?? [], library].flat().join(' ');
  return isolated(context, body, {
    input,
    via: ['env', `LD_PRELOAD=${preloads}`],
    env: { SIGNAL_LOG },
  });
}

onLinux('stopProcess', () => {
  test.for([
    ['asks first', 'polite', patient, 115, false],
    ['sends the chosen signal', 'stubborn', { ...patient, killSignal: 'SIGHUP' }, 'SIGHUP', false],
    ['escalates', 'stubborn', { gracePeriod: 30 }, 'SIGKILL', true],
    ['kills at once with no grace', 'polite', { gracePeriod: 0 }, 'SIGKILL', true],
  ])('%s', async ([, mode, options, ending, forced], context) => {
    const { pid, exited } = await start(context, [mode]);
    const identity = identify(pid);
    const report = await stopProcess(identity, options);
    expect(isAlive(pid)).toBe(false);
    expect(report).toEqual({ stopped: [{ pid, name: 'specimen' }], survivors: [], forced });
    expect(await exited).toBe(ending);
    expect(await stopProcess(identity)).toEqual({ stopped: [], survivors: [], forced: false });
  });

  test('wakes a suspended process so that it can clean up', async (context) => {
    const { pid, exited } = await start(context, ['polite']);
    signalProcess(identify(pid), 'SIGSTOP');
    await until(() => stateOf(pid) === 'T');
    expect((await stopProcess(identify(pid), patient)).forced).toBe(false);
    expect(await exited).toBe(115);
  });

  test('leaves the descendants alone by default', async (context) => {
    const { pid, others } = await start(context, ['fan', 2]);
    expect(pidsOf((await stopProcess(identify(pid))).stopped)).toEqual([pid]);
    expect(others.filter(isAlive)).toEqual(others);
  });

  test('says why it leaves a process alone', async (context) => {
    const identity = identify((await start(context)).pid);
    for (const [change, reason] of [
      [{ executable: '/other' }, 'another program'],
      [{ scope: 'other' }, 'another boot'],
    ]) {
      const report = await stopProcess({ ...identity, ...change });
      expect(report).toMatchObject({ stopped: [], unverified: expect.stringContaining(reason) });
    }
    expect(isAlive(identity.pid)).toBe(true);
  });

  test.for([
    ['a wide tree', ['fan', 100], patient, false],
    ['a chain of sessions', ['chain', 20], patient, false],
    ['an orphan in its session', ['orphan'], patient, false],
    ['the child of a second thread', ['forking-thread'], patient, false],
    ['a stubborn child that outlives its parent', ['stubborn-child'], { gracePeriod: 50 }, true],
  ])('with tree, stops %s', async ([, args, options, forced], context) => {
    const bystander = await start(context);
    const { pid, others } = await start(context, args);
    const report = await stopProcess(identify(pid), { ...options, tree: true });
    expect([pid, ...others, bystander.pid].filter(isAlive)).toEqual([bystander.pid]);
    expect(pidsOf(report.stopped)).toEqual(sorted([pid, ...others]));
    expect(report).toEqual({ stopped: expect.any(Array), survivors: [], forced });
  });

  test('leaves nobody suspended between its steps, and repeats what found no descriptor free', async (context) => {
    const result = await withFailingSignals(
      context,
      {},
      async ({ launch, identify, stopProcess, stateOf, fs }) => {
        const sent = () => fs.readFileSync(process.env.SIGNAL_LOG, 'utf8').trim().split('\n');
        const { pid, exited } = await launch(['stubborn']);
        const stopping = stopProcess(identify(pid), { tree: true, gracePeriod: 500 });
        const firstStep = { sent: sent().map(Number), suspended: stateOf(pid) === 'T' };
        const { survivors, forced } = await stopping;
        const kills = sent()
          .map(Number)
          .filter((signal) => Math.abs(signal) === 9);
        return { firstStep, kills, survivors, forced, ending: await exited };
      },
    );
    const { SIGSTOP, SIGTERM, SIGCONT, SIGKILL } = constants.signals;
    expect(result).toEqual({
      firstStep: { sent: [SIGSTOP, SIGTERM, -SIGCONT, SIGCONT], suspended: false },
      kills: [-SIGKILL, SIGKILL],
      survivors: [],
      forced: true,
      ending: 'SIGKILL',
    });
  });

  // Otherwise any of its threads might take the signal, and not the one that waits for it.
  test.for(['parents-first', 'together'])(
    'going %s, does not suspend a process that handles the signal',
    async (stopOrder, context) => {
      const result = await withFailingSignals(
        context,
        { stopOrder },
        async ({ launch, identify, stopProcess, input, fs }) => {
          const { pid, exited } = await launch(['polite']);
          await stopProcess(identify(pid), { ...input, tree: true, gracePeriod: 50_000 });
          return [fs.readFileSync(process.env.SIGNAL_LOG, 'utf8').split('\n')[0], await exited];
        },
      );
      expect(result).toEqual([String(constants.signals.SIGTERM), 115]);
    },
  );

  test('goes on to SIGKILL once descriptors are free again', async (context) => {
    const result = await isolated(
      context,
      async ({ launch, identify, stopProcess, codeOf, fs, delay }) => {
        const { pid, exited } = await launch(['stubborn']);
        const stopping = stopProcess(identify(pid), { tree: true, gracePeriod: 50 });
        const hoard = [];
        const fill = () =>
          codeOf(() => Array.from({ length: 99 }, () => hoard.push(fs.openSync('/'))));
        const shortage = await fill();
        const filling = setInterval(fill, 1);
        await delay(200);
        clearInterval(filling);
        for (const descriptor of hoard) fs.closeSync(descriptor);
        const { survivors, forced } = await stopping;
        return { shortage, survivors, forced, ending: await exited };
      },
      { via: shell('ulimit -n 64 && exec "$@"') },
    );
    expect(result).toEqual({ shortage: 'EMFILE', survivors: [], forced: true, ending: 'SIGKILL' });
  });

  test('names a Node process after its program, not its first thread', async (context) => {
    const { pid, identity } = await startDaemon(context);
    const { stopped } = await stopProcess(identity, { tree: true });
    expect(stopped).toEqual([{ pid, name: basename(process.execPath) }]);
  });

  test('refuses the caller, its ancestors and init', async (context) => {
    const codes = await isolated(
      context,
      ({ identify, stopProcess, codeOf }) =>
        Promise.all(
          [process.pid, process.ppid, 1].flatMap((pid) =>
            [true, false].map((tree) => codeOf(() => stopProcess(identify(pid), { tree }))),
          ),
        ),
      { via: [...shell('"$@"; exit $?'), ...shell('"$@"; exit $?')] },
    );
    expect(codes).toEqual(Array(6).fill('ERR_PROCGUARD_PROTECTED'));
  });

  test.for([{ gracePeriod: -1 }, { killSignal: 'NOPE' }, { stopOrder: 'any' }, { tree: 1 }])(
    'refuses %j before it signals',
    async (options, context) => {
      const { pid, end, exited } = await start(context);
      await expect(stopProcess(identify(pid), options)).rejects.toThrow(/options\.|Unknown signal/);
      await end();
      expect(await exited).toBe(0);
    },
  );
});
