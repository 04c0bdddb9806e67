import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { specimen } from '../gauntlet/specimen.mjs';

test('await using waits for the tree to be empty, also after an exception', async (context) => {
  const tree = specimen(context, 'deaf-child');
  const work = async () => {
    await using _child = spawn(...tree.command, { gracePeriod: 50 });
    await tree.ready();
    throw new Error('Thrown on purpose');
  };
  await expect(work()).rejects.toThrow('Thrown on purpose');
  expect(tree.alive).toBe(false);
});

test('using starts the stop', async (context) => {
  const tree = specimen(context, 'deaf-child');
  const child = spawn(...tree.command, { gracePeriod: 50 });
  {
    using _guard = child;
    await tree.ready();
  }
  expect(await child.ended).toMatchObject({ forced: true });
  expect(tree.alive).toBe(false);
});

test('using leaves a released child alone', async () => {
  const child = spawn('cat');
  {
    using guard = child;
    guard.release();
  }
  child.stdin.end();
  expect([child.killed, await child.exited]).toEqual([false, { code: 0, signal: null }]);
});
