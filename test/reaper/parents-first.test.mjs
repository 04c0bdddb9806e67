import { once } from 'node:events';
import fc from 'fast-check';
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { FOREVER } from '../helpers/limits.mjs';
import { until } from '../helpers/processes.mjs';
import { sized } from '../helpers/tiers.mjs';
import { compile } from '../identity/specimens.mjs';

// A way of handling SIGTERM: see the fixture.
const UNTIL_HARMED = 2;

const member = fc.record({ parent: fc.nat(), handles: fc.boolean(), ownSession: fc.boolean() });
const families = fc.array(member, { minLength: 1, maxLength: 12, size: 'max' });

async function stopFamily(family, options) {
  const words = family.map(({ parent, handles, ownSession }, at) =>
    [at && parent % at, handles, ownSession && options.containment !== 'group'].map(Number).join(),
  );
  const program = compile('cc', ['test/reaper/fixtures/family.c']);
  const child = spawn(program, words, { gracePeriod: FOREVER, ...options });
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  await until(() => output.match(/ready/g)?.length === family.length, 'all are ready');
  const [report] = await Promise.all([child.stop(), once(child, 'close')]);
  return { report, said: output.match(/^\d.*/gm)?.sort() ?? [] };
}

test.for(['tree', 'group'])(
  'in any %s, each handler has one SIGTERM, and its descendants until it is done',
  (containment) =>
    fc.assert(
      fc.asyncProperty(families, async (family) => {
        const { report, said } = await stopFamily(family, { containment });
        const expected = family.flatMap(({ handles }, at) =>
          handles ? `${at} had 1, harmed 0` : [],
        );
        expect(said).toEqual(expected.sort());
        expect(report).toMatchObject({ survivors: [], forced: false });
        expect(report.stopped).toHaveLength(family.length);
      }),
      { seed: 48, numRuns: sized(8, 25) },
    ),
);

test("with 'together', a handler loses its child", async () => {
  const family = [UNTIL_HARMED, false].map((handles) => ({
    parent: 0,
    handles,
    ownSession: false,
  }));
  const { said } = await stopFamily(family, { stopOrder: 'together' });
  expect(said).toEqual(['0 had 1, harmed 1']);
});
