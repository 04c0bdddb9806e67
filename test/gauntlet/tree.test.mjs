import { describe, expect, test } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { endings, endingsNamed } from './endings.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { shapes, trackable } from './shapes.mjs';
import { expectNothingLeft, expectTrueReports, namesOf } from './verdicts.mjs';

const linux = process.platform === 'linux';
const slice = endingsNamed('stop()', 'Worker terminated', 'SIGKILL');

async function expectContained(ending, covered, env) {
  const options = { containment: 'tree', gracePeriod: 50 };
  const spawner = spawnerNamed('guarded');
  const result = await runGauntlet({ spawner, options, shapes: covered, ending, env });
  expectNothingLeft(result, ending);
  expect(namesOf(result.cells.filter((cell) => cell.containment !== 'tree'))).toEqual([]);
  if (ending.inside === 'stop') expectTrueReports(result.cells);
}

describe("containment 'tree' leaves nothing of any shape", () => {
  test.for(endings)('$name', (ending) => expectContained(ending, linux ? shapes : trackable));
});

if (linux) {
  describeMatrix(['pidfd', 'pidfd-group', 'children-file', 'pidfd,children-file'])(
    'without %s',
    (mechanism, test) => {
      test.for(slice)('$name', (ending) =>
        expectContained(ending, shapes, { PROCGUARD_DISABLE: mechanism }),
      );
    },
  );

  describe('without a subreaper, what keeps its session, lineage or mark is ended', () => {
    test.for(slice)('$name', (ending) =>
      expectContained(ending, trackable, { PROCGUARD_DISABLE: 'subreaper' }),
    );
  });
}

test('under plain child_process every shape outlives a killed host', async () => {
  const [ending] = endingsNamed('SIGKILL');
  const spawner = spawnerNamed('plain');
  const { cells } = await runGauntlet({ spawner, shapes, ending, patience: 100 });
  expect(namesOf(cells.filter((cell) => cell.survived))).toEqual(namesOf(cells));
});
