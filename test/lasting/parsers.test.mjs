// What a host reads from a steward, or from its files, may be cut anywhere or damaged.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeRecord, encodeRecord } from '../../lib/ledger/store/format.js';
import { ContentError } from '../../lib/ledger/text-file.js';
import { encodeFrame, FrameDecoder, LARGEST_BODY } from '../../lib/steward/frames.js';
import { parseJournal } from '../../lib/steward/journal.js';
import { replay } from '../../lib/steward/replay.js';
import { parseHeader } from '../../lib/steward/ring.js';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';

const holds = (...parts) =>
  fc.assert(fc.property(...parts), { seed: 1, numRuns: sized(100, 1000) });
const NOISE = Buffer.from(Array.from({ length: 251 }, (_, index) => index));
const noise = (from, length) =>
  Buffer.alloc(length + 251, NOISE)
    .subarray(from % 251)
    .subarray(0, length);
const garbage = fc.uint8Array({ maxLength: 200, size: 'max' }).map((bytes) => Buffer.from(bytes));
const blemishes = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });

function spoilt(bytes, changes, within = bytes.length) {
  const copy = Buffer.from(bytes);
  for (const [place, byte] of changes) copy[place % within] = byte;
  return copy;
}

describe('FrameDecoder', () => {
  const cuts = fc.array(
    fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 1, max: 300_000 })),
  );

  /** Returns the frames encoded again, and what was thrown. After the cuts it fills all room. */
  function decode(stream, sizes) {
    const [decoder, frames] = [new FrameDecoder(), []];
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      const room = decoder.room();
      expect(room.length).toBeGreaterThan(0);
      const count = stream.copy(
        room,
        0,
        at,
        Math.min(stream.length, at + (sizes[turn] ?? room.length)),
      );
      at += count;
      decoder.filled(count);
      try {
        for (let frame = decoder.next(); frame; frame = decoder.next())
          frames.push({ ...frame, body: Buffer.from(frame.body) });
      } catch (error) {
        return { frames, error };
      }
    }
    return { frames };
  }

  test('finds the same frames wherever the stream is cut', () => {
    const length = fc.oneof(
      { arbitrary: fc.nat(100), weight: 30 },
      { arbitrary: fc.nat(300_000), weight: 10 },
      { arbitrary: fc.constant(LARGEST_BODY), weight: 1 },
    );
    const number = fc.maxSafeInteger();
    const frame = fc.record({ kind: fc.nat(), numbers: fc.tuple(number, number, number), length });
    holds(fc.array(frame, { maxLength: 6 }), cuts, (sent, sizes) => {
      const bodies = sent.map(({ kind, length }) => noise(kind, length));
      const encoded = sent.map(({ kind, numbers }, at) => encodeFrame(kind, numbers, bodies[at]));
      const { frames, error } = decode(Buffer.concat(encoded), sizes);
      expect(error).toBeUndefined();
      expect(frames.map(({ body, ...rest }) => ({ ...rest, length: body.length }))).toEqual(sent);
      expect(frames.every(({ body }, at) => body.equals(bodies[at]))).toBe(true);
    });
  });

  test('takes garbage for the same frames, or refuses it, wherever it is cut', () => {
    const good = Buffer.concat([0, 5, 40].map((length) => encodeFrame(1, [], noise(0, length))));
    const streams = fc.oneof(
      garbage,
      blemishes.map((changes) => spoilt(good, changes)),
    );
    holds(streams, cuts, (stream, sizes) => {
      const { frames, error } = decode(stream, sizes);
      expect({ frames, error }).toEqual(decode(stream, []));
      if (error) expect(error.message).toMatch(/^A frame of/);
      const taken = frames.reduce((sum, { body }) => sum + 32 + body.length, 0);
      expect(taken).toBeLessThanOrEqual(stream.length);
    });
  });
});

describe('a ring', () => {
  const rings = fc.record({
    kept: fc.nat(300),
    end: fc.nat(2000),
    resizes: fc.array(fc.nat(2000), { maxLength: 40, size: 'max' }),
  });
  const spans = fc.tuple(fc.nat(2200), fc.option(fc.nat(2200), { nil: undefined }));

  /** Worked out from the documented format, not with the library's code. */
  function fileOf({ kept, end, resizes }) {
    const room = 2 * kept;
    const bytes = Buffer.alloc(512 + Math.min(room, end));
    bytes.write('pgoutput');
    for (const [index, field] of [1, room, kept, 0, end, 0, resizes.length].entries())
      bytes.writeBigUInt64LE(BigInt(field), 8 + 8 * index);
    for (const [index, at] of resizes.toSorted((a, b) => a - b).entries())
      bytes.writeBigUInt64LE(BigInt(Math.min(at, end)), 64 + 16 * (index % 28));
    for (let at = Math.max(0, end - room); at < end; at++) bytes[512 + (at % room)] = at % 251;
    return bytes;
  }

  /** Checks that every byte of the span is told once, as output or as missed. */
  function replayed(folder, bytes, [from, length]) {
    writeFileSync(join(folder, 'ring'), bytes);
    const until = length === undefined ? undefined : from + length;
    const pieces = [];
    let at = from;
    const reached = replay({ folder, name: 'ring' }, from, until, (event, cursor) => {
      const { output, missedBytes, resized } = event;
      if (output) pieces.push({ at, bytes: Buffer.from(output) });
      if (!resized) expect(output?.length ?? missedBytes).toBeGreaterThan(0);
      at += output?.length ?? missedBytes ?? 0;
      expect(cursor).toBe(at);
    });
    expect([reached, at]).toEqual([at, until ?? at]);
    const count = pieces.reduce((sum, piece) => sum + piece.bytes.length, 0);
    expect(count).toBeLessThanOrEqual(Math.max(0, bytes.length - 512));
    const isTrue = pieces.every((piece) => piece.bytes.equals(noise(piece.at, piece.bytes.length)));
    return { count, isTrue };
  }

  test('that is sound gives all that it keeps of any span', (context) => {
    const folder = scratchDirectory(context);
    holds(rings, spans, (ring, [from, length]) => {
      const last = Math.min(ring.end, from + (length ?? ring.end));
      const count = Math.max(0, last - Math.max(from, ring.end - ring.kept));
      expect(replayed(folder, fileOf(ring), [from, length])).toEqual({ count, isTrue: true });
    });
  });

  test('that is cut short gives only true bytes', (context) => {
    const folder = scratchDirectory(context);
    holds(rings, spans, fc.nat(1112), (ring, span, size) => {
      expect(replayed(folder, fileOf(ring).subarray(0, size), span).isTrue).toBe(true);
    });
  });

  test('with a damaged header still accounts for every byte', (context) => {
    const folder = scratchDirectory(context);
    holds(rings, spans, blemishes, fc.constantFrom(64, 512), (ring, span, changes, within) => {
      replayed(folder, spoilt(fileOf(ring), changes, within), span);
    });
  });

  test('has a header that makes sense, or none', () => {
    holds(rings, blemishes, fc.constantFrom(64, 512), (ring, changes, within) => {
      const header = parseHeader(spoilt(fileOf(ring), changes, within).subarray(0, 512));
      if (!header) return;
      const { room, start, end, resizes } = header;
      expect([room, start, end].every(Number.isSafeInteger)).toBe(true);
      expect(start >= 0 && start <= end && end - start <= room).toBe(true);
      expect(resizes.length).toBeLessThanOrEqual(28);
      expect(resizes.every(({ columns, rows }) => columns > 0 && rows > 0)).toBe(true);
    });
  });
});

/** The same JSON with one value, at any depth, replaced or left out. */
function withOneChange(sound) {
  const pathsIn = (value) =>
    Object.entries(typeof value === 'object' ? value : {}).flatMap(([key, inner]) => [
      [key],
      ...pathsIn(inner).map((path) => [key, ...path]),
    ]);
  const values = fc.option(fc.jsonValue({ maxDepth: 1 }), { nil: undefined });
  return fc.tuple(fc.constantFrom(...pathsIn(sound)), values).map(([path, value]) => {
    const copy = structuredClone(sound);
    path.slice(0, -1).reduce((outer, key) => outer[key], copy)[path.at(-1)] = value;
    return copy;
  });
}

describe('a journal', () => {
  const started = { pid: 7, startMarker: '1', executable: '/bin/sh', fileId: '2' };
  const end = { stopped: [{ pid: 7, name: 'sh' }], survivors: [], forced: false };
  const entries = [
    { started, keeper: { pid: 6, startMarker: '1' }, cursor: 0, at: 1 },
    { exit: { code: 130 }, cursor: 10, at: 20 },
    { end, usage: { cpuMs: 1, peakMemoryBytes: 2 }, cursor: 10, at: 21 },
  ];
  const textOf = (lines) => lines.map((entry) => `${JSON.stringify(entry)}\n`).join('');
  const text = textOf(entries);

  test('that is cut anywhere gives its whole lines, and says if there was more', () => {
    for (let length = 0; length <= text.length; length++) {
      const whole = text.slice(0, length + 1).split('\n').length - 1;
      const isTorn = length > textOf(entries.slice(0, whole)).length;
      expect(parseJournal(text.slice(0, length).padEnd(4096))).toEqual({
        entries: entries.slice(0, whole),
        fault: isTorn ? 'damaged' : undefined,
      });
    }
  });

  test('that is damaged gives only entries that can be used', () => {
    const texts = fc.oneof(
      garbage.map(String),
      blemishes.map((changes) => String(spoilt(Buffer.from(text), changes))),
      withOneChange(entries).map(textOf),
    );
    holds(texts, (damaged) => {
      const journal = parseJournal(damaged);
      const lines = damaged.split('\n').filter((line) => line.trim());
      expect(journal.fault).toBe(journal.entries.length < lines.length ? 'damaged' : undefined);
      for (const { at, cursor, started, keeper, exit, end } of journal.entries) {
        const members = end ? [...end.stopped, ...end.survivors] : [];
        const numbers = [at, cursor, exit?.code ?? 0, ...members.map(({ pid }) => pid)];
        expect(numbers.every(Number.isSafeInteger)).toBe(true);
        for (const { pid } of [started ?? [], keeper ?? []].flat()) expect(pid).toBeGreaterThan(0);
      }
    });
  });
});

test("a job's record is refused, or is one that names no other folder and reads back the same", () => {
  const identity = { pid: 7, startMarker: '1', executable: '/bin/sh', scope: 'boot/1' };
  const record = {
    ...{ name: 'job', owner: 'project', identity, command: ['sh'], tags: {}, cwd: '/' },
    recordedAt: '2020-01-01T00:00:00.000Z',
    keeper: { id: 'a'.repeat(24), identity },
    options: { maxOutput: 100, terminal: { columns: 80, rows: 24 } },
  };
  const bytes = encodeRecord(record);
  expect(decodeRecord(bytes)).toEqual(record);
  const files = fc.oneof(
    blemishes.map((changes) => spoilt(bytes, changes)),
    withOneChange(record).map(encodeRecord),
  );
  holds(files, (file) => {
    let read;
    try {
      read = decodeRecord(file);
    } catch (error) {
      expect(error).toBeInstanceOf(ContentError);
      return;
    }
    expect(decodeRecord(encodeRecord(read))).toEqual(read);
    if (!read.keeper) return;
    expect(read.keeper.id).toMatch(/^[0-9a-f]{24}$/);
    expect(read.keeper.identity.pid).toBeGreaterThan(0);
  });
});
