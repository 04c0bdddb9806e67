// What happens late in a grace period has to take effect before its end.
import { once } from 'node:events';
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { jobFor, node, printed, terminal } from '../job/helpers.mjs';
import { casesOf, runScenario, WITH_FALLBACKS } from '../stopping/implementations.mjs';
import { SCENARIOS } from '../stopping/scenarios.mjs';

for (const { title, scenario, implementation } of casesOf(
  WITH_FALLBACKS,
  SCENARIOS.filter(({ races }) => races),
)) {
  test.concurrent(title, (context) =>
    runScenario(scenario, implementation, scratchDirectory(context)),
  );
}

test('a member that gives up its handler while it waits still has SIGTERM before SIGKILL', async () => {
  const member = `
    process.on('SIGTERM', () => {});
    process.stdin.once('data', () => process.removeAllListeners('SIGTERM'));
    setTimeout(() => console.log('ready'), 50);`;
  const leader = `
    const { spawn } = require('node:child_process');
    const member = spawn(process.execPath, ['-e', process.argv[1]], { stdio: ['pipe', 1] });
    process.on('SIGTERM', () => member.stdin.write('.'));
    member.on('exit', (_, signal) => console.log(signal));`;
  const child = spawn(process.execPath, ['-e', leader, member], { gracePeriod: 4000 });
  await once(child.stdout, 'data');
  const [said, report] = await Promise.all([child.stdout.toArray(), child.stop()]);
  expect(said.join('')).toBe('SIGTERM\n');
  expect(report.survivors).toEqual([]);
});

test('a program that handles the signal and stays is hung up on before it is killed', async (context) => {
  const script = "process.on('SIGTERM', () => {}).stdin.resume(); console.log('ready')";
  const job = jobFor(context, node(script), { terminal, gracePeriod: 2000 });
  await printed(job, 'ready');
  await job.stop();
  expect(await job.exited).toEqual({ code: null, signal: 'SIGHUP' });
});
