import fc from 'fast-check';
import { probe, reaper, run, runSync, startJob } from 'procguard';
import { afterEach, expect, test } from 'vitest';
import { oneLine } from '../../lib/output/index.ts';

afterEach(() => expect(reaper.list()).toEqual([]));

const COMPLAINING = ['sh', ['-c', 'cat >&2; exit 1']];
const FAILED = 'sh exited with code 1';

test.for([
  ['colour', '\x1b[31merror\x1b[38:5:1m: no file\x1b[0m\n', 'error: no file'],
  ['colour in 8 bits', '\x9b31merror', 'error'],
  [
    'a title and a link',
    '\x1b]0;my title\x07see \x1b]8;;http://a/\x1b\\this\x1b]8;;\x1b\\',
    'see this',
  ],
  ['a bidirectional override', 'cannot open \u202etxt\u2069.exe', 'cannot open txt.exe'],
  ['a sequence that never ends', 'error\x1b[38;5;', 'error'],
  ['a last line of sequences alone', 'error\n\x1b[0m\x1b[?25h\n', 'error'],
  ['a progress bar', '10%\r20%\r\x1b[Kerror\r\n', 'error'],
  ['a long line in colour', '\x1b[31mx\x1b[0m'.repeat(999), `${'x'.repeat(200)}…`],
])('a reason quotes only what %s shows', async ([, input, shown]) => {
  expect((await run(...COMPLAINING, { input })).reason).toBe(`${FAILED}: ${shown}`);
});

test('wherever maxOutput cuts the last line, no part of a sequence is quoted', () => {
  const input = 'first\n\x1b[38;5;196merror\x1b[0m';
  const reasons = Array.from(
    { length: input.length + 1 },
    (_, maxOutput) => runSync(...COMPLAINING, { input, maxOutput }).reason,
  );
  expect(new Set(reasons)).toEqual(new Set([FAILED, `${FAILED}: error`]));
});

test("nor is one where a job's ring begins", async () => {
  const script = String.raw`printf '\033[31merror' >&2; exit 1`;
  const { result } = startJob('sh', ['-c', script], { mergeOutput: false, maxOutput: 8 });
  expect((await result).reason).toBe(FAILED);
});

test.for(['buffer', 'hex', 'base64', 'utf16le'])('with %s the quote is text', async (encoding) => {
  const input = Buffer.from(`${'a\n'.repeat(40_000)}é`, encoding === 'utf16le' ? encoding : 'utf8');
  expect((await run(...COMPLAINING, { input, encoding })).reason).toBe(`${FAILED}: é`);
});

test("the command's name, an abort's reason and a parser's error are made plain too", async () => {
  const garbled = '\x1b[1mab\u202esent\x1b[0m';
  const parse = () => Promise.reject(new Error(garbled));
  expect((await run(garbled)).reason).toBe('absent could not be started: spawn absent ENOENT');
  expect((await run('true', { signal: AbortSignal.abort(garbled) })).reason).toMatch(/: absent$/);
  expect((await probe('true', [], { parse, timeout: 600_000 })).reason).toMatch(/: absent$/);
});

test('any text becomes short, well-formed and printable', () => {
  const property = fc.property(
    fc.string({ unit: 'binary', maxLength: 600, size: 'max' }),
    fc.string({ unit: 'binary-ascii' }),
    (long, ascii) => {
      expect(oneLine(ascii + long)).toMatch(
        /^[^\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]{0,201}$/u,
      );
    },
  );
  fc.assert(property, { seed: 20_261_225, numRuns: 500 });
});
