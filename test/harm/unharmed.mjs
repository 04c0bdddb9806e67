// What shuts down cleanly under child_process does so under procguard, however it is ended.
import { describe, expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { product, sample } from '../helpers/tiers.mjs';
import { endings, underChildProcess } from './endings.mjs';
import { Subject } from './subject.mjs';

// So a stop that needs the last call or SIGKILL fails its test.
const gracePeriod = FOREVER;

function traces({ observe = (read) => read('log'), removes }, { read }) {
  return { log: observe(read), litter: removes && read(removes) };
}

function expectUnharmed(program, subject, { status, report }) {
  expect(traces(program, subject)).toEqual({ log: program.log, litter: undefined });
  if (status && program.status) expect(status).toEqual(program.status);
  if (report) expect(report).toMatchObject({ survivors: [], forced: false });
}

function meets([program, { principal, forwards }]) {
  return (principal || !program.costly) && (!forwards || program.underNode !== 'stuck');
}

export function describeStopsOf(programs) {
  const cells = product(programs, endings).filter(meets);
  const harmless = sample(cells);
  const harmful = sample(cells.filter(([{ fragile }, { forwards }]) => fragile && !forwards));

  describe.for(programs)('$name', (program) => {
    const endingsIn = (chosen) =>
      chosen.flatMap(([row, ending]) => (row === program ? ending : []));

    if (!['stuck', 'orphans'].includes(program.underNode)) {
      test('shuts down cleanly under child_process', async (context) => {
        const subject = new Subject(context, program);
        const outcome = await underChildProcess(subject);
        if (program.underNode !== 'strays') await subject.gone();
        expectUnharmed(program, subject, outcome);
      });
    }

    test.for(endingsIn(harmless))('is not harmed by $name', async ({ end }, context) => {
      const subject = new Subject(context, program);
      const outcome = await end(subject, { gracePeriod });
      await subject.gone();
      expectUnharmed(program, subject, outcome);
    });

    test.for(endingsIn(harmful))(
      "is harmed by $name with stopOrder: 'together'",
      async ({ end }, context) => {
        const subject = new Subject(context, program);
        await end(subject, { gracePeriod, stopOrder: 'together' });
        await subject.gone();
        expect(traces(program, subject).log).not.toBe(program.log);
      },
    );
  });
}
