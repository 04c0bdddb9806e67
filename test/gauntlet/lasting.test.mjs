import { expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { untilGone } from '../helpers/processes.mjs';
import { scratchLedger } from '../ledger/helpers.mjs';
import { endingsNamed } from './endings.mjs';
import { runGauntlet, spawnerNamed } from './runner.mjs';
import { shapes as allShapes, trackable } from './shapes.mjs';
import { expectNothingLeft, expectTrueReports, namesOf } from './verdicts.mjs';

const shapes = process.platform === 'linux' ? allShapes : trackable;
const stewardsIn = async (ledger) => (await ledger.list()).map(({ keeper }) => keeper.identity.pid);

/** Resolves with the cells, and with the reason that a later host is given for each shape. */
async function expectEnded({ ledger, problems }, given, ending) {
  const { dir, owner } = ledger;
  const options = { ...given, gracePeriod: 50, lease: 50, ledger: { dir, owner } };
  const result = await runGauntlet({ spawner: spawnerNamed('lasting'), options, shapes, ending });
  expectNothingLeft(result, ending);
  await untilGone(...(await stewardsIn(ledger)));
  const reasons = {};
  for (const { name } of shapes) reasons[name] = (await (await ledger.attach(name)).result).reason;
  expect(problems).toEqual([]);
  return { cells: result.cells, reasons };
}

const forAll = (pattern) =>
  Object.fromEntries(shapes.map(({ name }) => [name, expect.stringMatching(pattern)]));

describeMatrix([
  ['a lasting job', {}],
  ['a lasting job on a terminal', { terminal: { columns: 80, rows: 24 } }],
])('%s leaves nothing of any shape', ([, given], test) => {
  test('stop()', async (context) => {
    const { cells } = await expectEnded(scratchLedger(context), given, ...endingsNamed('stop()'));
    expectTrueReports(cells);
  });

  test.for(endingsNamed('SIGKILL', 'Worker terminated'))(
    'its lease, after $name',
    async (ending, context) => {
      const { reasons } = await expectEnded(scratchLedger(context), given, ending);
      expect(reasons).toEqual(forAll(/lease ran out/));
    },
  );

  test('a killed steward', async (context) => {
    const place = scratchLedger(context);
    const first = async () => {
      for (const pid of await stewardsIn(place.ledger)) process.kill(pid, 'SIGKILL');
    };
    const { cells, reasons } = await expectEnded(place, given, { first, inside: 'wait' });
    expect(namesOf(cells.filter((cell) => cell.aliveAtReport)), 'reported early').toEqual([]);
    expect(reasons).toEqual(forAll(/keeper was killed/));
    expect(cells.map(({ reason }) => reason)).toEqual(Object.values(reasons));
  });
});
