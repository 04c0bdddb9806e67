import fc from 'fast-check';
import { expect, test } from 'vitest';
import { marker, Outputs } from '../../lib/output/index.ts';

const settings = { seed: 20_261_225, numRuns: 300 };
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const someBytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((bytes) => Buffer.from(bytes));
const characters = fc.array(fc.constantFrom('a', 'é', '€', '😀'), { maxLength: 80, size: 'max' });
const shapes = fc.constantFrom('head and tail', 'tail');
const headOf = (keeps, limit) => (keeps === 'tail' ? 0 : limit >> 1);

/** Yields after each chunk, which is then wiped, as the addon reuses its buffer. */
function* feeding(outputs, bytes, chunkSizes) {
  for (let offset = 0, turn = 0; offset < bytes.length; turn++) {
    const size = chunkSizes[turn % chunkSizes.length];
    const chunk = Buffer.from(bytes.subarray(offset, offset + size));
    outputs.add(1, chunk);
    chunk.fill(0);
    offset += size;
    yield turn;
  }
  outputs.flush();
}

function kept(bytes, chunkSizes, maxOutput, encoding, keeps) {
  const outputs = new Outputs({ maxOutput, encoding }, keeps);
  Array.from(feeding(outputs, bytes, chunkSizes));
  return outputs.kept();
}

test('bytes: the head and the tail are kept exactly, however they arrive', () => {
  const property = fc.property(
    someBytes,
    sizes,
    fc.nat(120),
    shapes,
    (bytes, chunks, limit, keeps) => {
      const droppedBytes = Math.max(0, bytes.length - limit);
      const head = headOf(keeps, limit);
      const stdout = Buffer.concat([bytes.subarray(0, head), bytes.subarray(head + droppedBytes)]);
      expect(kept(bytes, chunks, limit, 'buffer', keeps)).toMatchObject({ stdout, droppedBytes });
    },
  );
  fc.assert(property, settings);
});

test.for(['binary', 'buffer'])('%s: so they are when there are megabytes of them', (encoding) => {
  const source = Buffer.alloc(2 ** 24, Buffer.from(Array.from({ length: 251 }, (_, byte) => byte)));
  const upTo = (max) => fc.noBias(fc.integer({ min: 2 ** 12, max }));
  const chunkSizes = fc.array(upTo(2 ** 20), { minLength: 1 });
  const property = fc.property(
    upTo(2 ** 24),
    chunkSizes,
    upTo(2 ** 24),
    shapes,
    (size, chunks, limit, keeps) => {
      const bytes = source.subarray(0, size);
      const { stdout, droppedBytes } = kept(bytes, chunks, limit, encoding, keeps);
      const head = headOf(keeps, limit);
      const ends = Buffer.concat([bytes.subarray(0, head), bytes.subarray(head + droppedBytes)]);
      expect(droppedBytes).toBe(Math.max(0, size - limit));
      expect(Buffer.from(stdout, 'binary').equals(ends)).toBe(true);
      if (encoding === 'buffer') expect(stdout.buffer.resizable).toBe(false);
    },
  );
  fc.assert(property, { ...settings, numRuns: 20, endOnFailure: true });
});

test.for(['utf8', 'utf16le'])('%s: as many whole characters as fit are kept', (encoding) => {
  const size = (list) => Buffer.byteLength(list.join(''), encoding);
  const fitting = (list, room) => list.filter((_, index) => size(list.slice(0, index + 1)) <= room);
  const property = fc.property(
    characters,
    sizes,
    fc.nat(120),
    shapes,
    (list, chunks, limit, keeps) => {
      const head = fitting(list, headOf(keeps, limit));
      const tail = fitting(list.toReversed(), limit - headOf(keeps, limit)).reverse();
      const [at, bytes] = [head.join('').length, size(list) - size(head) - size(tail)];
      expect(
        kept(Buffer.from(list.join(''), encoding), chunks, limit, encoding, keeps),
      ).toMatchObject(
        size(list) <= limit
          ? { stdout: list.join(''), droppedBytes: 0 }
          : {
              stdout: [...head, marker(bytes), ...tail].join(''),
              omitted: { stdout: { at, bytes } },
            },
      );
    },
  );
  fc.assert(property, settings);
});

test('an excerpt parses neither as JSON, nor as lines of JSON', () => {
  const lines = fc.array(fc.json(), { minLength: 1, maxLength: 3 });
  const property = fc.property(lines, sizes, fc.nat(60), shapes, (values, chunks, limit, keeps) => {
    const bytes = Buffer.from(values.join('\n'));
    const { stdout } = kept(bytes, chunks, limit % bytes.length, 'utf8', keeps);
    expect(() => JSON.parse(stdout)).toThrow(SyntaxError);
    expect(() => stdout.split('\n').map((line) => line && JSON.parse(line))).toThrow(SyntaxError);
  });
  fc.assert(property, settings);
});

test.for(['latin1', 'utf8', 'utf16le', 'base64'])(
  '%s: a cursor gets whole characters, and a count of what it missed',
  (encoding) => {
    const pace = fc.integer({ min: 1, max: 6 });
    const property = fc.property(
      characters,
      sizes,
      fc.nat(80),
      pace,
      (list, chunks, maxOutput, every) => {
        const source = Buffer.from(list.join(''), encoding === 'utf16le' ? encoding : 'utf8');
        const outputs = new Outputs({ maxOutput, encoding }, 'tail', () => {});
        let from = 0;
        for (const turn of feeding(outputs, source, chunks)) {
          if (turn % every !== 0) continue;
          const { end } = outputs.stdout;
          const { text, missedBytes } = outputs.stdout.read(from);
          expect(text).toBe(source.toString(encoding, from + missedBytes, end));
          expect(source.toString(encoding)).toContain(text);
          expect(text).not.toMatch(/\p{Cs}/u);
          expect(missedBytes).toBeLessThan(end - from > maxOutput ? end - from - maxOutput + 4 : 1);
          from = end;
        }
        expect(outputs.stdout.end).toBe(source.length);
      },
    );
    fc.assert(property, settings);
  },
);

test.for(['utf8', 'utf16le', 'base64', 'hex'])(
  '%s: damaged text reads the same, however it is cut',
  (encoding) => {
    const bytes = fc.array(
      fc.constantFrom(0x41, 0x80, 0xbf, 0xc3, 0xd8, 0xdc, 0xe2, 0xf0, 0x9f, 0xff),
    );
    const property = fc.property(bytes, sizes, (list, chunks) => {
      let read = '';
      const outputs = new Outputs({ maxOutput: 0, encoding }, 'tail', (_stream, _bytes, text) => {
        read += text();
      });
      Array.from(feeding(outputs, Buffer.from(list), chunks));
      expect(read).toBe(Buffer.from(list).toString(encoding));
    });
    fc.assert(property, settings);
  },
);
