import { expect } from 'vitest';
import { expectUnharmed, killedBy, sorted } from '../gauntlet/guarded.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';

// The main thread and a Worker each guard a tree. Each `go` has one of them take the next step.
async function twoThreads({
  procguard,
  inWorker,
  once,
  main,
  options,
  steps,
  report,
  go,
  hasPulse,
  directory,
}) {
  if (main) procguard.spawn(...main, options);
  const worker = inWorker(({ procguard, parentPort, inner, options }) => {
    procguard.spawn(...inner, options);
    parentPort.on('message', async (step) => {
      if (step === 'exit') process.exit();
      if (step === 'throw') throw new Error('Thrown on purpose');
      const result = await procguard.reaper[step]();
      parentPort.postMessage(step === 'list' ? result.map((guard) => guard.identity.pid) : result);
    });
    parentPort.postMessage('spawned');
  });
  const exited = new Promise((resolve) => worker.on('error', () => {}).on('exit', resolve));
  await once(worker, 'message');
  report({ spawned: true });
  for (const [thread, step] of steps) {
    await go();
    let result;
    if (thread === 'worker') {
      worker.postMessage(step);
      result = await Promise.race([
        exited,
        new Promise((resolve) => worker.once('message', resolve)),
      ]);
    } else if (step === 'terminate') result = await worker.terminate();
    else if (step === 'exit') process.exit(0);
    else result = await procguard.reaper[step]();
    if (thread === 'main' && step === 'list') result = result.map((guard) => guard.identity.pid);
    report({ step: { result, innerAlive: hasPulse(directory) } });
  }
}

describeMatrix(['tree', 'group'])('with containment %s', (containment, test) => {
  async function start(context, steps, { mainSpawns = true } = {}) {
    const [main, inner] = [specimen(context, 'witness'), specimen(context, 'witness')];
    const options = { containment, gracePeriod: 20, stdio: 'ignore' };
    const commands = { main: mainSpawns && main.command, inner: inner.command };
    const host = startScenario(
      context,
      { ...commands, options, steps, directory: inner.directory },
      twoThreads,
    );
    await Promise.all([host.next('spawned'), inner.ready(), mainSpawns && main.ready()]);
    const step = () => {
      host.go();
      return host.next('step');
    };
    return { host, main, inner, step };
  }

  test("the main thread lists and stops a Worker's guards too", async (context) => {
    const steps = [
      ['main', 'list'],
      ['main', 'stopAll'],
      ['main', 'list'],
    ];
    const { main, inner, step } = await start(context, steps);
    const both = sorted([main.leader, inner.leader]);
    expect(sorted((await step()).result)).toEqual(both);
    const { result, innerAlive } = await step();
    expect(innerAlive).toBe(false);
    expect(sorted(result.stopped.map(({ pid }) => pid))).toEqual(both);
    expect((await step()).result).toEqual([]);
  });

  test("killAll on a main thread with no guard reaches a Worker's", async (context) => {
    const { inner, step } = await start(context, [['main', 'killAll']], { mainSpawns: false });
    await step();
    await inner.gone();
  });

  test.for(['stopAll', 'killAll'])(
    'a Worker sees only its own, and %s spares the rest',
    async (method, context) => {
      const { main, inner, step } = await start(context, [
        ['worker', 'list'],
        ['worker', method],
      ]);
      expect((await step()).result).toEqual([inner.leader]);
      await step();
      await inner.gone();
      await expectUnharmed(main);
    },
  );

  test.for([
    ['main', 'terminate'],
    ['worker', 'exit'],
    ['worker', 'throw'],
  ])(
    'a Worker that ends (%s, %s) takes only its own trees, and the reaper stays armed',
    async (ending, context) => {
      const { host, main, inner, step } = await start(context, [ending]);
      await step();
      await inner.gone();
      await expectUnharmed(main);
      host.kill('SIGTERM');
      expect(await host.status).toEqual(killedBy('SIGTERM'));
      await main.gone();
    },
  );

  test("a signal ends a Worker's tree though the main thread never used procguard", async (context) => {
    const { host, inner } = await start(context, [], { mainSpawns: false });
    host.kill('SIGHUP');
    expect(await host.status).toEqual(killedBy('SIGHUP'));
    await inner.gone();
  });

  test("process.exit ends a Worker's tree", async (context) => {
    const { host, inner } = await start(context, [['main', 'exit']], { mainSpawns: false });
    host.go();
    await inner.gone();
  });

  test('a signal is still fatal after the only thread that used procguard has ended', async (context) => {
    const { host, step } = await start(
      context,
      [
        ['main', 'terminate'],
        ['main', 'list'],
      ],
      { mainSpawns: false },
    );
    await step();
    host.kill('SIGTERM');
    expect(await host.status).toEqual(killedBy('SIGTERM'));
  });
});
