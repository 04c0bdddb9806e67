import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineReader } from '../../lib/adapters/mcp-framing.js';

const line = fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\n', ''));
const cuts = fc.array(fc.nat());

function readInPieces(lines: string[], places: number[], limit: number): string[] {
  const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
  const ends = [...places.map((place) => place % bytes.length), bytes.length].sort((a, b) => a - b);
  const reader = new LineReader(limit);
  return ends.flatMap((end, index) => [...reader.read(bytes.subarray(ends[index - 1] ?? 0, end))]);
}

test('lines, and the limit on each, do not depend on where the stream is cut', () => {
  const property = fc.property(fc.array(line, { minLength: 1 }), cuts, (lines, places) => {
    const longest = Math.max(...lines.map((text) => Buffer.byteLength(text)));
    expect(readInPieces(lines, places, longest)).toEqual(lines);
    expect(() => readInPieces(lines, places, longest - 1)).toThrow('maxBufferSize');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
