// `npm test` and the full run share their tests and tables, and differ in how much of them they take.
// It needs no test runner, so the portable suite uses it too.

export const isFullRun = process.env.PROCGUARD_TESTS === 'full';

/** A count or a size that is large only in the full run. */
export const sized = (quick, full) => (isFullRun ? full : quick);

/** Every way to take one value from each axis. */
export function product(...axes) {
  return axes.reduce(
    (cells, axis) => cells.flatMap((cell) => axis.map((value) => [...cell, value])),
    [[]],
  );
}

/** A few of the cells, in their order, among which each value of each coordinate occurs. */
export function cover(cells, coordinatesOf = (cell) => cell) {
  const uses = [];
  const candidates = cells.map((cell) => ({ cell, at: coordinatesOf(cell) }));
  const usesOf = ({ at }) => at.map((value, axis) => uses[axis]?.get(value) ?? 0);
  const chosen = new Set();
  for (;;) {
    // The most that is new, and then the least used, which spreads the rest evenly.
    const [best] = candidates
      .map((candidate) => ({ candidate, counts: usesOf(candidate) }))
      .map(({ candidate, counts }) => ({
        candidate,
        fresh: counts.filter((count) => count === 0).length,
        used: counts.reduce((sum, count) => sum + count, 0),
      }))
      .sort((left, right) => right.fresh - left.fresh || left.used - right.used);
    if (!best?.fresh) return candidates.filter((each) => chosen.has(each)).map(({ cell }) => cell);
    chosen.add(best.candidate);
    for (const [axis, value] of best.candidate.at.entries()) {
      uses[axis] ??= new Map();
      uses[axis].set(value, (uses[axis].get(value) ?? 0) + 1);
    }
  }
}

/** All the cells of a matrix in the full run, and otherwise each row and each column at least once. */
export const sample = (cells, coordinatesOf) => (isFullRun ? cells : cover(cells, coordinatesOf));
