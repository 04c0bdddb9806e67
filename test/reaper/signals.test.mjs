import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectUnharmed, killedBy } from '../gauntlet/guarded.mjs';
import { hostOf, scenarioCommand, startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const FATAL = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/** Runs a scenario, which spawns a witness in a group with `call` and then says `armed`. */
async function start(context, input, scenario) {
  const tree = specimen(context, 'witness');
  const call = [...tree.command, { containment: 'group', stdio: 'ignore', gracePeriod: 50 }];
  const host = startScenario(context, { call, ...input }, scenario);
  await Promise.all([host.next('armed'), tree.ready()]);
  return { host, tree };
}

async function expectBothDieOf(signal, { host, tree }) {
  host.kill(signal);
  expect(await host.status).toEqual(killedBy(signal));
  await tree.gone();
}

describeMatrix(FATAL)('%s', (signal, test) => {
  test('kills the group while the event loop is blocked', async (context) => {
    const started = await start(context, {}, ({ procguard, call, report, blockUntil }) => {
      procguard.spawn(...call);
      report({ armed: true });
      blockUntil();
    });
    await expectBothDieOf(signal, started);
  });

  test.for(['before', 'after'])(
    'is left to a listener added %s the spawn, until that is removed',
    async (when, context) => {
      const scenario = async ({ procguard, call, signal, when, report, go, blockUntil }) => {
        const listener = () => report({ handled: true });
        if (when === 'before') process.on(signal, listener);
        procguard.spawn(...call);
        if (when === 'after') process.on(signal, listener);
        report({ armed: true });
        await go();
        process.off(signal, listener);
        report({ removed: true });
        blockUntil();
      };
      const started = await start(context, { signal, when }, scenario);
      started.host.kill(signal);
      await started.host.next('handled');
      await expectUnharmed(started.tree);
      started.host.go();
      await started.host.next('removed');
      await expectBothDieOf(signal, started);
    },
  );
});

test('a signal that native code has set to be ignored stays ignored', async (context) => {
  const library = join(scratchDirectory(context), 'ignore.so');
  const source = `#include <signal.h>
    __attribute__((constructor)) static void ignore(void) { signal(SIGHUP, SIG_IGN); }`;
  execFileSync('cc', ['-shared', '-fPIC', '-o', library, '-xc', '-'], { input: source });
  const started = await start(context, { library }, ({ procguard, call, library, report }) => {
    try {
      process.dlopen({ exports: {} }, library);
    } catch {
      // It is no addon, but its constructor has run.
    }
    procguard.spawn(...call);
    process.kill(process.pid, 'SIGHUP');
    report({ armed: true });
  });
  await expectUnharmed(started.tree);
  await expectBothDieOf('SIGTERM', started);
});

test('one of two listeners removed leaves the signal handled', async (context) => {
  const { host, tree } = await start(context, {}, ({ procguard, call, report }) => {
    procguard.spawn(...call);
    const spare = () => {};
    process.on('SIGINT', spare).on('SIGINT', () => report({ handled: true }));
    process.off('SIGINT', spare);
    report({ armed: true });
  });
  host.kill('SIGINT');
  await host.next('handled');
  await expectUnharmed(tree);
});

test.for(['one signal', 'every event'])(
  'removeAllListeners for %s leaves the reaper armed',
  async (scope, context) => {
    const started = await start(context, { scope }, ({ procguard, call, scope, report }) => {
      procguard.spawn(...call);
      process.on('SIGTERM', () => {});
      process.removeAllListeners(...(scope === 'one signal' ? ['SIGTERM'] : []));
      report({ armed: true });
    });
    await expectBothDieOf('SIGTERM', started);
  },
);

test('a once listener that raises the signal again takes the group along', async (context) => {
  const started = await start(context, {}, ({ procguard, call, report }) => {
    procguard.spawn(...call);
    process.once('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    report({ armed: true });
  });
  await expectBothDieOf('SIGINT', started);
});

test.for(['before', 'after'])(
  'signal-exit, loaded %s the spawn, runs its hooks',
  async (when, context) => {
    const started = await start(context, { when }, ({ procguard, require, call, when, report }) => {
      const hook = () =>
        require('signal-exit').onExit((_, signal) => void report({ hook: signal }));
      if (when === 'before') hook();
      procguard.spawn(...call);
      if (when === 'after') hook();
      report({ armed: true });
    });
    await expectBothDieOf('SIGTERM', started);
    expect(await started.host.next('hook')).toBe('SIGTERM');
  },
);

test('no JavaScript listener is added for a signal', async (context) => {
  const { host } = await start(context, { FATAL }, ({ procguard, call, FATAL, report }) => {
    procguard.spawn(...call);
    report({ armed: true });
    report({ listeners: FATAL.map((signal) => process.listenerCount(signal)) });
  });
  expect(await host.next('listeners')).toEqual([0, 0, 0, 0]);
});

test('a handled exception, and signals that Node ignores, end nothing', async (context) => {
  const { tree } = await start(context, {}, ({ procguard, call, report }) => {
    procguard.spawn(...call);
    process.on('uncaughtException', () => setImmediate(report, { armed: true }));
    process.kill(process.pid, 'SIGPIPE');
    process.kill(process.pid, 'SIGWINCH');
    setImmediate(() => {
      throw new Error('Thrown on purpose');
    });
  });
  await expectUnharmed(tree);
});

test("an 'exit' listener still finds its child alive, and what it spawns is ended too", async (context) => {
  const { host, tree } = await start(
    context,
    {},
    async ({ procguard, call, report, go, hasPulse }) => {
      procguard.spawn(...call);
      process.on('exit', () => {
        report({ alive: hasPulse(call[1][1]) });
        report({ late: procguard.spawn(...call).pid });
      });
      report({ armed: true });
      await go();
      process.exit(0);
    },
  );
  host.go();
  expect(await host.next('alive')).toBe(true);
  await untilGone(await host.next('late'));
  await tree.gone();
});

test('a Ctrl-C that only interrupts a script leaves the group alone, and the next spawn re-arms', async (context) => {
  const started = await start(context, {}, ({ procguard, require, call, report }) => {
    procguard.spawn(...call);
    try {
      const script = 'process.kill(process.pid, "SIGINT"); for (;;);';
      require('node:vm').runInThisContext(script, { breakOnSigint: true, timeout: 30_000 });
    } catch {}
    procguard.spawn('true', [], { containment: 'group' });
    report({ armed: true });
  });
  await expectUnharmed(started.tree);
  await expectBothDieOf('SIGINT', started);
});

if (process.platform === 'linux') {
  test('PID 1 survives these signals, so its children do too', async (context) => {
    needNamespace(context);
    const tree = specimen(context, 'witness');
    const scenario = async ({ procguard, command, FATAL, report, go }) => {
      const child = procguard.spawn(...command, { containment: 'group', stdio: 'ignore' });
      await go();
      for (const signal of FATAL) process.kill(process.pid, signal);
      child.kill('SIGUSR1');
      report({ pid: process.pid });
    };
    const host = hostOf(
      context,
      inNamespace(...scenarioCommand(scenario, { command: tree.command, FATAL })),
    );
    await tree.ready();
    host.go();
    expect(await host.next('pid')).toBe(1);
    await tree.logged('signal');
    expect(tree.alive).toBe(true);
  });
}
