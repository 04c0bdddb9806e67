import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { listProcesses, probe, run, runSync } from 'procguard';
import { describe, expect, test } from 'vitest';
import { childrenOf } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { addonAlone, binariesUnderTest } from '../helpers/binaries.mjs';
import { until } from '../helpers/processes.mjs';
import { sized } from '../helpers/tiers.mjs';
import { elsewhere, onLinux } from '../identity/scenario.mjs';
import { stalledProgram } from './stalled-program.mjs';

// These tests are about the limits that the others have moved away.
delete process.env.PROCGUARD_START_LIMITS;

onLinux('while an exec stalls', () => {
  describe.for(['tree', 'group'])('with containment %s', (containment) => {
    test('each probe and runSync returns at its deadline', async (context) => {
      const { file, leavesNothing } = await stalledProgram(context);
      const options = { containment, timeout: 200 };
      const probes = Array.from({ length: 9 }, () =>
        probe(file, [], { ...options, parse: String }),
      );
      for (const result of await Promise.all(probes)) {
        expect(result).toMatchObject({ ok: false, reason: expect.stringContaining('timed out') });
      }
      expect(runSync(file, [], options)).toMatchObject({ outcome: 'timeout' });
      await leavesNothing();
    });

    test('other runs and snapshots go on, and an abort ends the wait', async (context) => {
      const { file, leavesNothing } = await stalledProgram(context);
      const controller = new AbortController();
      const options = { containment, signal: controller.signal };
      const stalled = Array.from({ length: 9 }, () => run(file, [], options));
      expect(await run('echo', ['hi'], { containment })).toMatchObject({
        ok: true,
        stdout: 'hi\n',
      });
      expect((await listProcesses()).map(({ pid }) => pid)).toContain(process.pid);
      controller.abort();
      expect((await Promise.all(stalled)).map(({ outcome }) => outcome)).toEqual(
        Array(9).fill('aborted'),
      );
      await leavesNothing();
    });

    test("it does not hold another command's input open", async (context) => {
      const { file } = await stalledProgram(context);
      const input = new PassThrough();
      const reader = run('cat', [], { containment, input });
      await reader.started;
      const controller = new AbortController();
      const stalled = run(file, [], { containment, signal: controller.signal });
      await until(() => childrenOf(process.pid).length >= 3, 'it has forked');
      input.end('all');
      expect(await reader).toMatchObject({ ok: true, stdout: 'all' });
      controller.abort();
      expect(await stalled).toMatchObject({ outcome: 'aborted' });
    });

    test('a start that gets through in the end runs as usual', async (context) => {
      const { file, free } = await stalledProgram(context);
      const running = run(file, [], { containment });
      await run('sleep', ['0.5']);
      await free();
      expect(await running).toMatchObject({ ok: true });
    });
  });

  test('a keeper that forks only after its start was given up leaves nothing either', async (context) => {
    const { file } = await stalledProgram(context);
    const directory = addonAlone(context);
    const lateKeeper = `#!/bin/sh
      until [ -e '${directory}/gate' ]; do sleep 0.05; done
      exec '${binariesUnderTest}/procguard-keeper'`;
    writeFileSync(join(directory, 'procguard-keeper'), lateKeeper, { mode: 0o755 });
    const scenario = async ({ run, input: { file, directory }, fs, childrenOf, until }) => {
      // A call waits for the first keeper's answer.
      fs.writeFileSync(`${directory}/gate`, '');
      await run('true');
      fs.rmSync(`${directory}/gate`);
      await until(() => childrenOf(process.pid).length === 0, 'that keeper has gone');
      const controller = new AbortController();
      const running = run(file, [], { containment: 'tree', signal: controller.signal });
      await until(() => childrenOf(process.pid).length === 1, 'the keeper is there');
      controller.abort();
      const { outcome } = await running;
      const waiting = childrenOf(process.pid).length;
      fs.writeFileSync(`${directory}/gate`, '');
      await until(() => childrenOf(process.pid).length === 0, 'nothing is left');
      return { outcome, waiting };
    };
    const how = { input: { file, directory }, env: { PROCGUARD_BINARIES: directory } };
    expect(await elsewhere(scenario, how)).toEqual({ outcome: 'aborted', waiting: 1 });
  });

  test("a Worker's run that the main thread sees before its start gets its identity", async (context) => {
    const { file, free } = await stalledProgram(context);
    const host = startScenario(context, { file }, async ({ procguard, inWorker, once, report }) => {
      const worker = inWorker(async ({ procguard, parentPort, file }) => {
        const running = procguard.run(file);
        parentPort.postMessage('stalled');
        parentPort.postMessage((await running.started).identity.pid);
      });
      await once(worker, 'message');
      const [guard] = procguard.reaper.list();
      report({ early: guard.identity?.pid ?? null });
      const [[pid]] = await Promise.all([once(worker, 'message'), guard.ended]);
      report({ pids: [guard.identity.pid, pid] });
    });
    expect(await host.next('early')).toBe(null);
    await free();
    const [seen, own] = await host.next('pids');
    expect(seen).toBe(own);
  });

  test.for([[400, '300,400'], ...sized([], [[30_000, '']])])(
    'a start with no deadline fails after %d ms, with the limits %j',
    async ([limit, limits], context) => {
      const { file, leavesNothing } = await stalledProgram(context);
      const startBoth = async ({ run, input: file, childrenOf, until }) => {
        const starts = ['tree', 'group'].map((containment) => run(file, [], { containment }));
        const results = await Promise.all(starts);
        await until(() => childrenOf(process.pid).length === 0, 'nothing is left');
        return results.map(({ outcome, error, durationMs }) => [outcome, error.code, durationMs]);
      };
      const env = { PROCGUARD_START_LIMITS: limits };
      const failure = ['spawn-failed', 'ETIMEDOUT', expect.toSatisfy((took) => took >= limit - 5)];
      expect(await elsewhere(startBoth, { input: file, env })).toEqual([failure, failure]);
      await leavesNothing();
    },
  );
});
