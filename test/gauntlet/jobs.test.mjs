import { expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { endings, endingsNamed } from './endings.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { shapes as allShapes, trackable } from './shapes.mjs';
import { expectNothingLeft, expectTrueReports, namesOf } from './verdicts.mjs';

const shapes = process.platform === 'linux' ? allShapes : trackable;
const slice = endingsNamed('stop()', 'timeout', 'Worker terminated', 'SIGKILL');

// Every shape ignores SIGHUP, so no hang-up does the guard's work.
describeMatrix([
  ['a job', 'job', {}, slice],
  ['a job on a terminal', 'job', { terminal: { columns: 80, rows: 24 } }, endings],
  ['procguard/pty', 'pty', {}, slice],
])('%s leaves nothing of any shape', ([, name, given, covered], test) => {
  test.for(covered)('$name', async (ending) => {
    const options = { ...given, gracePeriod: 50 };
    const result = await runGauntlet({ spawner: spawnerNamed(name), options, shapes, ending });
    expectNothingLeft(result, ending);
    expect(namesOf(result.cells.filter((cell) => cell.containment !== 'tree'))).toEqual([]);
    if (ending.inside === 'stop') expectTrueReports(result.cells);
  });
});
