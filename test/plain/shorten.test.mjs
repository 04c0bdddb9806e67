import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shorten } from '../../lib/job/shorten.ts';
import { outputOf } from './helpers.mjs';

test('the head, the tail and the count make up the text, within the length', () => {
  const texts = outputOf(['a', 'bcd', '😀', '\n'], 150);
  const property = fc.property(texts, fc.nat(200), (text, maxLength) => {
    const short = shorten(text, maxLength);
    expect(short.length).toBeLessThanOrEqual(maxLength);
    expect(short.isWellFormed()).toBe(true);
    if (text.length <= maxLength) return void expect(short).toBe(text);
    if (maxLength < 34) return;
    const [, above, count, tail] = /^(|.*\n)\[\.{3} (\d+) characters omitted \.{3}]\n(.*)$/s.exec(
      short,
    );
    const head = text.slice(0, text.length - tail.length - count);
    expect([head, `${head}\n`]).toContain(above);
    expect(text.endsWith(tail)).toBe(true);
  });
  fc.assert(property, { seed: 20_270_101, numRuns: 2000 });
});

test.for([
  [
    'line one\n'.repeat(20),
    80,
    'line one\nline one\n[... 135 characters omitted ...]\nline one\nline one\nline one\n',
  ],
  [`a\n${'b'.repeat(100)}\nc`, 54, 'a\nbbbbbbbb\n[... 84 characters omitted ...]\nbbbbbbbb\nc'],
  ['abcdefgh', 4, '…fgh'],
  ['abcdefgh', 1, '…'],
  ['abcdefgh', 0, ''],
])('a cut is at a line end if one is near: %#', ([text, maxLength, short]) => {
  expect(shorten(text, maxLength)).toBe(short);
});
