import { inspect } from 'node:util';
import { describe, test } from 'vitest';
import { sample } from './tiers.mjs';

/**
 * As `describe.for`, where the tests are the columns of a matrix. `suite` gets a row, and a `test`
 * that takes the place of vitest's. Each element of a row that is an array counts as an axis.
 */
export function describeMatrix(rows) {
  return (title, suite) => {
    const cells = rows.flatMap((row) => cellsOf(row, suite));
    const kept = sample(cells, ({ row, column }) => [column, ...[row].flat()]);
    const rowsInUse = rows.filter((row) => kept.some((cell) => cell.row === row));
    describe.for(rowsInUse)(title, (row) => {
      for (const cell of kept) if (cell.row === row) cell.register();
    });
  };
}

function cellsOf(row, suite) {
  const cells = [];
  function add(column, register) {
    if (cells.some((cell) => cell.column === column)) throw new Error(`Two tests are ${column}`);
    cells.push({ row, column, register });
  }
  const note = (title, body) => add(title, () => test(title, body));
  note.for = (cases) => (title, body) => {
    for (const one of cases) add(`${title} ${inspect(one)}`, () => test.for([one])(title, body));
  };
  suite(row, note);
  return cells;
}
