import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LONGEST_MATCH, Matcher } from '../../lib/job/matcher.ts';
import { PlainText } from '../../lib/output/plain-text.ts';
import { piecesOf, settings, sizes } from './pieces.mjs';

const textOf = (units, maxLength) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' });
const ESCAPES = [
  ...['\x1b[1;31m', '\x1b[0m', '\x1b[?25l', '\x1b[2 q', '\x1b(B', '\x1b=', '\x1b7'],
  ...['\x1b]0;ab\x07', '\x1b]8;;http://ab/\x1b\\', '\x1bPab\x1b\\'],
];

const decorated = fc
  .array(fc.tuple(textOf(['a', 'b', '\n', '[', 'm'], 6), fc.constantFrom('', ...ESCAPES)))
  .map((parts) => ({ plain: parts.map(([text]) => text).join(''), raw: parts.flat().join('') }));

test('escape sequences are taken out, wherever the pieces are cut', () => {
  const property = fc.property(decorated, sizes, ({ plain, raw }, chunks) => {
    const filter = new PlainText();
    expect([...piecesOf(raw, chunks)].map((piece) => filter.of(piece)).join('')).toBe(plain);
  });
  fc.assert(property, settings);
});

test('no damaged sequence hides more than the rest of its line', () => {
  const property = fc.property(textOf([...'\x1b[]P;0a\x07\\é'], 20), (noise) => {
    expect(new PlainText().of(`${noise}\nready`)).toMatch(/\nready$/);
  });
  fc.assert(property, settings);
});

test.for(['string', 'RegExp'])('a %s is found exactly if the plain text holds it', (kind) => {
  const needles = textOf(['a', 'b', '\n'], 4).filter(Boolean);
  const property = fc.property(
    decorated,
    needles,
    sizes,
    fc.boolean(),
    (text, needle, cuts, crlf) => {
      const matcher = new Matcher(kind === 'string' ? needle : new RegExp(needle));
      const raw = crlf ? text.raw.replaceAll('\n', '\r\n') : text.raw;
      const matches = [...piecesOf(raw, cuts)].map((piece) => {
        matcher.add(piece);
        return matcher.search()?.match;
      });
      expect(matches.find(Boolean)).toBe(text.plain.includes(needle) ? needle : undefined);
    },
  );
  fc.assert(property, settings);
});

test('each search looks at the new text and a bounded part of the old', (context) => {
  const { exec } = RegExp.prototype;
  let longest = 0;
  RegExp.prototype.exec = function (text) {
    if (this.source === '^x|never') longest = Math.max(longest, text.length);
    return exec.call(this, text);
  };
  context.onTestFinished(() => Object.assign(RegExp.prototype, { exec }) && undefined);
  const matcher = new Matcher(/^x|never/);
  for (const piece of ['a', ...Array(100).fill('x'.repeat(10_000))]) {
    matcher.add(piece);
    expect(matcher.search()).toBeUndefined();
  }
  expect(longest).toBeGreaterThan(LONGEST_MATCH);
  expect(longest).toBeLessThan(LONGEST_MATCH + 10_100);
});

test('a match is not cut short where a backlog is sliced', () => {
  const property = fc.property(fc.nat(20), fc.boolean(), (cut, crlf) => {
    const lines = '\n'.repeat(LONGEST_MATCH / 2).replaceAll('\n', crlf ? '\r\n' : '\n');
    const text = `${lines}port 12345${lines}${lines}`;
    const matcher = new Matcher(/port \d+\n?/);
    const slices = [...piecesOf(text, [lines.length + cut, 20_000, 20_000, 20_000, 20_000])];
    const matches = slices.map((slice, index) => {
      matcher.add(slice);
      return matcher.search(index === slices.length - 1)?.match;
    });
    expect(matches.find(Boolean).trim()).toBe('port 12345');
  });
  fc.assert(property, { ...settings, numRuns: 30 });
});
