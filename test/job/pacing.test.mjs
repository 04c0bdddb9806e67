import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PollPacing, restAfterSearch } from '../../lib/job/pacing.ts';
import { settings } from './pieces.mjs';

const sum = (numbers) => numbers.reduce((a, b) => a + b);

function restsAfter(costs) {
  const pacing = new PollPacing();
  return costs.map((cost) => pacing.restAfter(cost));
}

test('a small tree is looked at soon, and then ten times a second', () => {
  expect(restsAfter(Array(8).fill(1.5))).toEqual([5, 10, 20, 40, 80, 100, 100, 100]);
});

test('looking takes under 4% of the time, whatever a look costs', () => {
  const noises = fc.array(fc.integer({ min: 80, max: 120 }), { minLength: 10, maxLength: 40 });
  const property = fc.property(fc.integer({ min: 1, max: 2000 }), noises, (usual, percents) => {
    const costs = percents.map((percent) => (usual * percent) / 100);
    expect(sum(costs) / (sum(costs) + sum(restsAfter(costs)))).toBeLessThan(0.04);
  });
  fc.assert(property, settings);
});

test('an event loop that was held up during a look does not put the next one off', () => {
  expect(Math.max(...restsAfter([1, 5000, 1, 1, 5000, 1]))).toBeLessThanOrEqual(100);
  expect(restsAfter([5000, 1])[0]).toBeLessThan(2500);
});

test('a tree that has shrunk is looked at often again', () => {
  expect(restsAfter([...Array(9).fill(50), 1]).slice(-2)).toEqual([2250, 100]);
});

test('searching takes a quarter of the time at most', () => {
  expect([0, 1, 10, 2000].map(restAfterSearch)).toEqual([5, 5, 30, 6000]);
});
