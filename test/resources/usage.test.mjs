import { guard, run, runSync, spawn } from 'procguard';
import { expect, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { untilGone } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { launch } from '../identity/specimens.mjs';
import { hog, MIB, parseSaying, script } from './hog.mjs';
import { expectBetween, start } from './support.mjs';

function expectWithinFivePercent(cpuMs, accounts) {
  const total = accounts.reduce((sum, account) => sum + account.cpuMs, 0);
  expectBetween(cpuMs, total * 0.95, total * 1.05);
}

test('a command that never started has no usage', async () => {
  expect(await run('no-such-command')).not.toHaveProperty('usage');
  const child = spawn('no-such-command').on('error', () => {});
  const nothing = { cpuMs: 0, peakMemoryBytes: 0, memoryBytes: 0, processes: 0 };
  expect(await child.usage()).toEqual(nothing);
});

onLinux('usage', () => {
  test('has the CPU time of the living, the reaped, orphans and the stopped', async (context) => {
    const child = start(
      context,
      script(`$0 burn=250 say; (setsid $0 burn=150 say &); $0 burn=150 say stay &
        exec $0 burn=100 say stay`),
    );
    const sayings = await child.hear(4);
    const { cpuMs } = await child.usage();
    expectWithinFivePercent(cpuMs, sayings);
    await child.stop();
    const final = await child.usage();
    expectWithinFivePercent(final.cpuMs, sayings);
    expect(final).toMatchObject({ memoryBytes: 0, processes: 0 });
    expect(final.cpuMs).toBeGreaterThanOrEqual(cpuMs);
  });

  test('of a run has that of a leftover which was stopped', async () => {
    const { stdout, usage } = await run(...script('{ $0 burn=200 say stay & } | head -1'));
    expectWithinFivePercent(usage.cpuMs, [parseSaying(stdout)]);
  });

  describeMatrix(['tree', 'group'])('under containment %s', (containment, test) => {
    // A cap that is never reached has the members looked at as they come and go.
    test.for([undefined, { cpuMs: 1e6, processes: 1000 }])(
      'has the CPU time of many brief processes once, with caps %j',
      (resources) => {
        const brief = script('for i in {1..60}; do $0 burn=4; done; times');
        const { stdout, usage } = runSync(...brief, { containment, resources });
        const times = [...stdout.matchAll(/m([\d.]+)s/g)].map(([, s]) => ({ cpuMs: s * 1000 }));
        expectWithinFivePercent(usage.cpuMs, times);
      },
    );

    test('has the CPU time of a child that is not reaped, and has it once', async (context) => {
      const late = script('$0 burn=200 say & exec $0 ask reap say stay');
      const child = start(context, late, { containment });
      const sayings = await child.hear();
      await untilGone(sayings[0].pid);
      const { cpuMs, processes } = await child.usage();
      child.stdin.write('.');
      sayings.push(...(await child.hear()));
      expect(processes).toBe(1);
      expectWithinFivePercent(cpuMs, sayings);
      expectWithinFivePercent((await child.usage()).cpuMs, sayings);
    });

    test.for([
      ['inherited', 'hold=64 fork=3 say stay', 4, 64],
      ['shared', 'share=64 fork=3 write say stay', 4, 64],
      ['copied', 'hold=16 fork=3 write say stay', 4, 64],
      ['held by a second thread', 'first-thread-ends hold=64 say stay', 1, 64],
    ])('counts %s memory once', async ([, steps, processes, mebibytes], context) => {
      const child = start(context, hog(steps), { containment });
      await child.hear(processes);
      const usage = await child.usage();
      expect(usage.processes).toBe(processes);
      expectBetween(usage.memoryBytes / MIB, mebibytes - 1, mebibytes + 6);
      expect(usage.peakMemoryBytes).toBe(usage.memoryBytes);
    });

    test('counts once what a child has between vfork and exec', async (context) => {
      const child = start(context, hog('hold=64 vfork say stay'), { containment });
      await child.hear();
      expectBetween((await child.usage()).memoryBytes / MIB, 63, 70);
    });

    test('keeps a peak that it has seen', async (context) => {
      const child = start(context, hog('fork=1 hold=32 say ask free say stay'), { containment });
      await child.hear(2);
      await child.usage();
      child.stdin.write('..');
      await child.hear(2);
      expect((await child.usage()).memoryBytes).toBeLessThan(8 * MIB);
      await child.stop();
      expectBetween((await child.usage()).peakMemoryBytes / MIB, 63, 70);
    });

    test("never gives the host's memory as the peak of a small command", async () => {
      const { usage } = await run('true', [], { containment });
      expect(usage.peakMemoryBytes).toBeLessThan(process.memoryUsage.rss() / 2);
    });
  });

  test('is there for a process that something else started', async () => {
    const { pid, others, end } = await launch(['fan', 4]);
    try {
      const adopted = guard(pid);
      expect(await adopted.usage()).toMatchObject({ processes: 5 });
      await adopted.stop();
      expect((await adopted.usage()).peakMemoryBytes).toBeGreaterThan(0);
    } finally {
      await end();
      await untilGone(...others);
    }
  });
});
