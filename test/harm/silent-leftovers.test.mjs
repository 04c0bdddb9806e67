import { run } from 'procguard';
import { expect, test } from 'vitest';
import { runHost } from '../helpers/hosts.mjs';
import { FOREVER } from '../helpers/limits.mjs';

const gracePeriod = FOREVER;

test('a silent leftover is stopped without a wait for the grace period, and cuts nothing', async () => {
  const result = await run('sh', ['-c', 'sleep 600 & echo done'], { gracePeriod });
  expect(result).toMatchObject({ ok: true, stdout: 'done\n', cleanup: { stopped: [{}] } });
  expect(result.outputCut).toBeUndefined();
});

test("the leader's last words are not taken for those of a silent leftover", async () => {
  const options = { idleTimeout: gracePeriod, gracePeriod: 100 };
  const runs = Array.from({ length: 10 }, () => run('sh', ['-c', 'sleep 600 & echo'], options));
  expect((await Promise.all(runs)).filter((result) => result.outputCut)).toEqual([]);
});

test('where the kernel tells of no waits, a silent leftover ends all the same', () => {
  const script = `require('procguard').run('sh', ['-c', 'sleep 600 &'], { gracePeriod: ${gracePeriod} })
    .then(({ cleanup }) => console.log(cleanup.stopped.length))`;
  const env = { ...process.env, PROCGUARD_DISABLE: 'schedstat' };
  expect(runHost(script, { env, timeout: 50_000 })).toMatchObject({ status: 0, stdout: '1\n' });
});
