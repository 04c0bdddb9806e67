// For properties that must hold wherever a stream is cut.
import fc from 'fast-check';

export const settings = { seed: 20_261_225, numRuns: 300 };
export const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });

export function* piecesOf(whole, chunkSizes) {
  for (let offset = 0, turn = 0; offset < whole.length; turn++) {
    const size = chunkSizes[turn % chunkSizes.length];
    yield whole.slice(offset, offset + size);
    offset += size;
  }
}
