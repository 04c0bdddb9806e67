// The policy on a clock of its own. No real process takes part.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { sized } from '../helpers/tiers.mjs';
import { counterexample, PROPERTIES, randomRuns } from './properties.mjs';
import { SCENARIOS } from './scenarios.mjs';
import { ask, buildSimulator, simulate } from './simulate.mjs';

let simulator;
beforeAll(() => {
  simulator = buildSimulator();
}, 180_000);

describe.for(Object.entries(SCENARIOS))('%s', ([, rows]) => {
  test.for(rows)('%s', ([, tree, members, rest]) => {
    expect(simulate(simulator, [tree])[0]).toMatchObject({ members, ...rest });
  });
});

describe('in random trees, with late looks, suspensions and reused pids', () => {
  let runs;
  beforeAll(() => {
    runs = randomRuns(simulator, sized(1500, 8000));
  }, 180_000);

  test.for(Object.entries(PROPERTIES))('%s', ([, property]) => {
    expect(counterexample(runs, property)).toBeUndefined();
  });

  test('every kind of ending is met', () => {
    const count = (test) => runs.filter(([, outcome]) => test(outcome)).length;
    const counts = [
      count(({ forced }) => forced),
      count(({ stopAt, forced }) => stopAt >= 0 && !forced),
      count(({ isCut, leftInputUnread }) => isCut && !leftInputUnread),
      count(({ leftInputUnread }) => leftInputUnread),
      count(({ stopAt, endAt }) => stopAt >= 0 && endAt > stopAt + 8000),
    ];
    expect(Math.min(...counts)).toBeGreaterThan(1);
  });
});

describe('a keeper that is past the time for SIGKILL', () => {
  const verdicts = (times) => ask(simulator, [`watchdog ${times.join(' ')}`])[0];
  const looks = (from, count) => Array.from({ length: count }, (_, at) => from + (at + 1) * 100);

  test('is helped after a second, and replaced after 35', () => {
    expect(verdicts(looks(0, 350))).toMatch(/^(\.{9}K){34}\.{9}R$/);
  });

  test('is left alone after a pause of the whole container', () => {
    expect(verdicts([100, 40_000, ...looks(40_000, 7)])).toBe('.'.repeat(9));
  });
});

test('the policy reads no clock, and includes no header of the system', () => {
  const folder = join(root, 'native/policy');
  const source = readdirSync(folder).map((file) => readFileSync(join(folder, file), 'utf8'));
  expect(
    source.join('').match(/::now\(|#include <.*\.h>|os::(?!same|isNameOf|areStopped)[a-z]\w+\(/g),
  ).toBeNull();
});
