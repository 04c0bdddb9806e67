import { expect } from 'vitest';

export const namesOf = (cells) => cells.map(({ shape }) => shape.name);

/** The host ended as it would have without procguard, and nothing is left of any tree. */
export function expectNothingLeft({ cells, status, stderr }, ending) {
  expect(status, stderr).toEqual(ending.status ?? { code: 0, signal: null });
  expect(namesOf(cells.filter((cell) => cell.survived || cell.leaderSurvived))).toEqual([]);
  expect(namesOf(cells.filter((cell) => cell.keeperSurvived)), 'keepers left').toEqual([]);
}

/** Each stop() resolved only once its tree was empty, and said so. */
export function expectTrueReports(cells) {
  expect(namesOf(cells.filter((cell) => cell.aliveAtReport)), 'reported early').toEqual([]);
  for (const { shape, stopReport } of cells) {
    expect(stopReport.survivors, shape.name).toEqual([]);
    expect(stopReport.unverified ?? '', shape.name).not.toContain('keeper was killed');
  }
}
