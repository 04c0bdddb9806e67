// Breaking any one rule makes the simulator's tests fail. Each mutant is a build of its own.
import { expect, test } from 'vitest';
import { SCENARIOS } from './scenarios.mjs';
import { buildSimulator, simulate } from './simulate.mjs';

// `[rule, file, text, what replaces it]`
// biome-ignore format: a table
const MUTANTS = [
  [1, 'census.cc', 'facts.isRunnable || facts.waitsForDisk ||', ''],
  [1, 'census.cc', 'awaitsFilter ? kFilterQuiet : kQuiet', 'kQuiet'],
  [2, 'life.cc', '|| now >= limit', ''],
  [3, 'life.cc', '&& census_.isActive()', '&& false'],
  [3, 'life.cc', 'lingerEnd_ && !cut_', 'false'],
  [4, 'turns.cc', 'step.resume.push_back(member.process)', '{}'],
  [4, 'grace.cc', 'countdown->end <= now + length', 'false'],
  [5, 'turns.cc', '|| parent.facts.ignores', '|| !parent.facts.handles'],
  [5, 'turns.cc', 'if (!member.isFilter)', 'if (true)'],
  [6, 'turns.cc', '!parent.isShell()', 'true'],
  [6, 'turns.cc', '= hasSpentHandler(member)', '= false'],
  [7, 'grace.cc', '!someoneSaves &&', ''],
  [7, 'grace.cc', 'countdown->pauseLeft -= pause;', ''],
  [7, 'stop.cc', '&& !leader->isShell()', ''],
];

test.for(MUTANTS)('rule %d fails with %s changed at %j', ([rule, file, text, other]) => {
  const pattern = new RegExp(text.replace(/[^\w ]/g, '\\$&').replaceAll(' ', '\\s+'));
  const mutate = (path, source) => {
    if (path !== `native/policy/${file}`) return source;
    expect(source).toMatch(pattern);
    return source.replace(pattern, other);
  };
  const [, rows] = Object.entries(SCENARIOS).find(([title]) => title.startsWith(`${rule}:`));
  const outcomes = simulate(
    buildSimulator(mutate, ['-O0']),
    rows.map(([, tree]) => tree),
  );
  const expected = rows.map(([, , members, rest]) => ({ members, ...rest }));
  expect(outcomes).not.toMatchObject(expected);
});
