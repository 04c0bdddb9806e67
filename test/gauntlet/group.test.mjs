import { capabilities } from 'procguard';
import { expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { endings, endingsNamed } from './endings.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { shapes as allShapes } from './shapes.mjs';
import { expectTrueReports, namesOf } from './verdicts.mjs';

const shapes = allShapes.filter((shape) => !shape.needsKeeper);

function isCovered(shape, ending, env) {
  const hasBackstop = capabilities().kernelBackstop && !env?.PROCGUARD_DISABLE;
  const escapes = shape.escapes || (shape.name === 'forks-on-term' && !ending.abrupt);
  return (hasBackstop || !ending.abrupt) && !escapes;
}

async function expectGroupsEnded(ending, env) {
  const { cells, status, stderr } = await runGauntlet({
    spawner: spawnerNamed('guarded'),
    options: { containment: 'group', gracePeriod: 50 },
    awaited: (shape) => isCovered(shape, ending, env),
    shapes,
    ending,
    env,
  });
  expect(status, stderr).toEqual(ending.status ?? { code: 0, signal: null });
  expect(namesOf(cells.filter((cell) => cell.containment !== 'group'))).toEqual([]);

  const covered = cells.filter(({ shape }) => isCovered(shape, ending, env));
  expect(namesOf(covered.filter((cell) => cell.survived))).toEqual([]);
  if (ending.inside === 'stop') expectTrueReports(covered);

  // Whether a successor gets away is a race with SIGKILL. The rest are out of this mode's reach.
  const beyond = cells.filter(
    (cell) => !covered.includes(cell) && cell.shape.name !== 'forks-on-term',
  );
  expect(namesOf(beyond.filter((cell) => !cell.survived))).toEqual([]);
}

const slice = endingsNamed('stop()', 'process.exit', 'SIGTERM with a blocked loop');
// With the backstop, a fault in these would not show.
const fallbacks = ['pidfd', 'pidfd-group', 'children-file'].map((name) => `backstop,${name}`);
const rows = process.platform === 'linux' ? ['', 'backstop', ...fallbacks] : [''];

describeMatrix(rows)(
  "without %j, 'group' ends what it covers, and nothing else",
  (disabled, test) => {
    test.for(fallbacks.includes(disabled) ? slice : endings)('$name', (ending) =>
      expectGroupsEnded(ending, { PROCGUARD_DISABLE: disabled }),
    );
  },
);
