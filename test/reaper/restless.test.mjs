// A stop reads the tree, and then signals it. These trees change in between.
import { once } from 'node:events';
import { spawn } from 'procguard';
import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { sized } from '../helpers/tiers.mjs';
import { compile } from '../identity/specimens.mjs';

const ROUNDS = sized(2, 4);

function start(shape, options) {
  const child = spawn(compile('cc', ['test/reaper/fixtures/restless.c']), [shape], options);
  const lines = [];
  child.stdout.on('data', (text) => lines.push(...String(text).trim().split('\n')));
  return { child, lines };
}

async function stopWhenReady(shape, options) {
  const stdio = ['ignore', 'pipe', 'ignore', 'pipe'];
  const { child, lines } = start(shape, { gracePeriod: FOREVER, stdio, ...options });
  await once(child.stdout, 'data');
  const closed = once(child, 'close');
  const report = await child.stop();
  child.stdio[3].destroy();
  await closed;
  return { lines, forced: report.forced };
}

describe.runIf(process.platform === 'linux')('during a stop', () => {
  test.for([
    ['a handler that is born is asked once', 'multiply', {}],
    ['a member that leaves the group is asked', 'scatter', {}],
    [
      "a member that leaves the group is asked with 'together'",
      'scatter',
      { stopOrder: 'together' },
    ],
    ['a member that leaves a bare group is asked', 'scatter', { containment: 'group' }],
    ['a member that suspends itself again is asked', 'relapse', {}],
  ])('%s', async ([, shape, options]) => {
    for (let round = 0; round < ROUNDS; round++) {
      expect(await stopWhenReady(shape, options)).toEqual({ lines: ['ready'], forced: false });
    }
  });

  test('a spared process stays while its ancestors change parents', async () => {
    for (let round = 0; round < ROUNDS; round++) {
      const { child, lines } = start('hand-over', { spare: { programs: ['kept'] } });
      await until(() => lines.length === 30);
      const { spared = [] } = await child.stop({ gracePeriod: 300 });
      const alive = lines.map(Number).filter(isAlive);
      for (const pid of alive) process.kill(pid, 'SIGKILL');
      await untilGone(...alive);
      expect(alive).toHaveLength(30);
      expect(spared.map(({ pid }) => pid).sort()).toEqual(alive.sort());
    }
  });

  test('tree() misses nobody whose ancestors change parents', async () => {
    const { child, lines } = start('hand-over', { gracePeriod: 600_000 });
    await until(() => lines.length === 30);
    const stopped = child.stop();
    const counts = new Set();
    // The deaf children and their own are left in the end.
    for (let members = []; members.length !== 60; ) {
      members = child.tree();
      counts.add(members.filter(({ name }) => name === 'kept').length);
    }
    await Promise.all([stopped, child.stop({ gracePeriod: 0 })]);
    expect([...counts]).toEqual([30]);
  });
});
