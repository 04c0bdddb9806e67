import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runHost } from '../helpers/hosts.mjs';
import { cover, product } from '../helpers/tiers.mjs';

const settings = { seed: 1, numRuns: 200 };
const axis = fc.uniqueArray(fc.nat(20), { minLength: 1, maxLength: 6 });
const matrices = fc.array(axis, { minLength: 1, maxLength: 3 });
const valuesOf = (cells) =>
  new Set(cells.flatMap((cell) => cell.map((value, at) => `${at}:${value}`)));

test('a sample has each row and each column, also of a matrix with holes', () => {
  const ragged = matrices.chain((axes) => fc.subarray(product(...axes)));
  const property = fc.property(ragged, (cells) => {
    expect(valuesOf(cover(cells))).toEqual(valuesOf(cells));
  });
  fc.assert(property, settings);
});

test('that of a whole matrix has no more cells than its longest side', () => {
  const property = fc.property(matrices, (axes) => {
    expect(cover(product(...axes))).toHaveLength(Math.max(...axes.map(({ length }) => length)));
  });
  fc.assert(property, settings);
});

test.for([
  ['', '2 skipped: not on PATH: no-such-program\n'],
  ['full', '4 The full run may not skip a test: not on PATH: no-such-program\n'],
])('with PROCGUARD_TESTS=%s, the cells and a missing program give %j', ([tier, stdout]) => {
  const script = `
    import { needProgram } from './test/helpers/requirements.mjs';
    import { product, sample } from './test/helpers/tiers.mjs';
    const say = (text) => console.log('%d %s', sample(product([1, 2], [1, 2])).length, text);
    try {
      needProgram({ skip: (reason) => say('skipped: ' + reason) }, 'sh', 'no-such-program');
    } catch ({ message }) {
      say(message);
    }`;
  const env = { PATH: process.env.PATH, PROCGUARD_TESTS: tier };
  expect(runHost(script, { flags: ['--input-type=module'], env })).toMatchObject({ stdout });
});
