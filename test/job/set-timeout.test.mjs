import { describe, expect, test } from 'vitest';
import { isStopped, parentOf } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { jobFor, printed, sh } from './helpers.mjs';

const timedOut = (ms) => ({
  outcome: 'timeout',
  reason: `cat timed out ${ms} ms after its timeout was moved`,
});

const HOLDERS = {
  'a keeper': [{ containment: 'tree' }],
  'the host': [{ containment: 'group' }],
  'JavaScript alone': [{ containment: 'group' }, ['--no-addons']],
};

describe.concurrent.for(Object.entries(HOLDERS))('held by %s', ([, [options, nodeFlags]]) => {
  const found = (context, scenario) =>
    startScenario(context, { options, FOREVER, ONCE_READY }, scenario, { nodeFlags }).next('found');

  test('a job with a far limit, or with none, gets a near one', async (context) => {
    const scenario = async ({ procguard, report, options, FOREVER }) => {
      const results = [FOREVER, undefined].map((timeout) => {
        const job = procguard.startJob('cat', [], { ...options, timeout });
        job.setTimeout(50);
        return job.result;
      });
      report({ found: await Promise.all(results) });
    };
    expect(await found(context, scenario)).toMatchObject([timedOut(50), timedOut(50)]);
  });

  test('a limit is lifted or put off, and a new one counts from the call', async (context) => {
    const scenario = async ({ procguard, report, options, FOREVER, ONCE_READY }) => {
      const start = () => procguard.startJob('cat', [], { ...options, timeout: ONCE_READY });
      const jobs = [undefined, 0, FOREVER].map((ms) => {
        const job = start();
        job.setTimeout(ms);
        return job;
      });
      const { reason } = await start().result;
      const calledAt = performance.now();
      for (const job of jobs) job.setTimeout(300);
      const results = await Promise.all(jobs.map((job) => job.result));
      report({ found: { reason, results, waited: performance.now() - calledAt } });
    };
    const { reason, results, waited } = await found(context, scenario);
    expect(reason).toBe(`cat timed out after ${ONCE_READY} ms`);
    expect(results).toMatchObject(Array(3).fill(timedOut(300)));
    // Node's timers count whole milliseconds.
    expect(waited).toBeGreaterThan(299);
  });
});

describe.for(['tree', 'group'])("with containment '%s'", (containment) => {
  test('it holds while the event loop is blocked, and a call after that is too late', async (context) => {
    const scenario = async ({ procguard, report, blockUntil, containment, FOREVER }) => {
      const job = procguard.startJob('cat', [], { containment });
      job.setTimeout(50);
      blockUntil(() => job.tree().length === 0);
      const left = job.tree();
      job.setTimeout(FOREVER);
      report({ found: { left, ...(await job.result) } });
    };
    const host = startScenario(context, { containment, FOREVER }, scenario);
    expect(await host.next('found')).toMatchObject({ left: [], ...timedOut(50) });
  });

  test('it leaves a stop alone, and an ended job too', async (context) => {
    const script =
      'trap "echo asked; read _; exit 7" TERM; echo ready; while :; do sleep 0.02; done';
    const job = jobFor(context, sh(script), { containment, gracePeriod: FOREVER });
    await printed(job, 'ready');
    job.stop();
    await printed(job, 'asked');
    job.setTimeout(1);
    await job.waitFor({ silence: 100 });
    await job.write('\n');
    expect(await job.result).toMatchObject({ outcome: 'aborted', exitCode: 7 });
    job.setTimeout(1);
  });
});

test('it holds while the host is suspended', async (context) => {
  const host = startScenario(context, {}, async ({ procguard, report }) => {
    const job = procguard.startJob('cat');
    report({ pid: job.pid });
    job.setTimeout(50);
    process.kill(process.pid, 'SIGSTOP');
    report({ result: await job.result });
  });
  await untilGone(await host.next('pid'));
  await until(() => isStopped(host.pid));
  host.kill('SIGCONT');
  expect(await host.next('result')).toMatchObject(timedOut(50));
});

test('a keeper that somebody suspends is woken for it', async (context) => {
  const job = jobFor(context, ['cat']);
  const keeper = parentOf(job.pid);
  job.setTimeout(ONCE_READY);
  // The keeper has taken the order by the time that it answers.
  job.tree();
  process.kill(keeper, 'SIGSTOP');
  expect(await job.result).toMatchObject(timedOut(ONCE_READY));
});

test.for([-1, Number.NaN, 2 ** 31, '5', null])('%s is misuse', (ms, context) => {
  expect(() => jobFor(context, ['cat']).setTimeout(ms)).toThrow(/"ms"|'ms'/);
});
