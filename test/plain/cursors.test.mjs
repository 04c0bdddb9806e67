// A transcript is fed directly, so that the cuts fall where the test wants them.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { LEAD_IN } from '../../lib/job/replay.ts';
import { Transcript } from '../../lib/job/transcript.ts';
import { OutputStore } from '../../lib/output/index.ts';
import { sized } from '../helpers/tiers.mjs';
import { outputOf, render, spelled } from './helpers.mjs';

// Only the built package can `require` its lazy modules.
vi.mock('../../lib/run/plain.ts', async (original) => {
  const plain = await import('../../lib/plain/index.ts');
  return { ...(await original()), loadPlain: () => plain };
});

const settings = { seed: 20_270_101, numRuns: sized(300, 5000) };
const PLAIN = { plain: true };
const cuts = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
const setups = fc.record({
  terminal: fc.constantFrom(undefined, { columns: 12, rows: 5 }),
  encoding: fc.constantFrom('utf8', 'utf16le'),
});
const DECORATIONS = ['^1;31m', '^?25l', '\x1b(B', '\x1b]0;title\x07', '\x1bPq\x1b\\'];
const APPENDED = ['a', 'bc ', '\t', 'é', '日', '😀', '\u0301', '\r\n', ...DECORATIONS];
const OVERWRITES = [
  '\r',
  '\b',
  '^K',
  '^2K',
  '^A',
  '^2A',
  '^B',
  '^J',
  '^3G',
  '^2J',
  '^H',
  '^s',
  '^u',
];

function transcriptFor({ terminal, encoding = 'utf8', maxOutput = 2 ** 24 } = {}) {
  const options = { mergeOutput: true };
  return new Transcript({ maxOutput, encoding, options, settings: { pseudoTerminal: terminal } });
}

/** What one reader gets who reads after each piece. */
function readings(pieces, setup) {
  const transcript = transcriptFor(setup);
  let from = 0;
  return pieces.map((piece) => {
    transcript.outputs.add(1, Buffer.from(piece));
    const { text, cursor } = transcript.read(from, PLAIN);
    expect(transcript.read(from, PLAIN).text).toBe(text);
    expect(cursor).toBe(transcript.end);
    from = cursor;
    return text;
  });
}

function cutUp(output, sizes, { encoding }) {
  const bytes = Buffer.from(output, encoding);
  const pieces = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]));
  }
  return pieces;
}

const linesOf = (text) =>
  text
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);

test.for([
  [
    'a prompt comes at once, and once',
    ['Name? ', '^?25h', 'Ada\r', '\n'],
    ['Name? ', '', 'Ada', '\n'],
  ],
  [
    'an overwritten line comes whole',
    ['get 1%', '\b\b2%', '\rget 2%', '\n'],
    ['get 1%', '\nget 2%', '', '\n'],
  ],
  ['padding is no change', ['12345\rok   ', '\r', '\n'], ['ok   ', '', '\n']],
  ['of a block, only what changed', ['a 1\nb 1\n', '^2A^Ja 1\nb 2\n'], ['a 1\nb 1\n', 'b 2\n']],
  ['a move alone is no news', ['a\nb\n', '^2A', '^2B'], ['a\nb\n', '', '']],
  ['a prompt follows a change above it', ['1\n> ', '^s^F2^u', 'x'], ['1\n> ', '\n2\n> ', 'x']],
  ['clearing repeats nothing', ['error\n', '^2J^H', 'ok\n'], ['error\n', '', 'ok\n']],
])('%s', ([, pieces, texts]) => {
  expect(readings(pieces.map(spelled))).toEqual(texts);
});

test('without overwrites, the pieces add up to the text', () => {
  const property = fc.property(outputOf(APPENDED, 60), cuts, setups, (output, sizes, setup) => {
    const bare = DECORATIONS.reduce((text, each) => text.replaceAll(spelled(each), ''), output);
    expect(readings(cutUp(output, sizes, setup), setup).join('')).toBe(bare.replaceAll('\r', ''));
  });
  fc.assert(property, settings);
});

test('with any overwrites, the reader has had each line, and is left in the last', () => {
  const outputs = outputOf([...APPENDED, ...OVERWRITES], 60);
  const property = fc.property(outputs, cuts, setups, (output, sizes, setup) => {
    const read = readings(cutUp(output, sizes, setup), setup).join('');
    const whole = render(output, setup.terminal);
    expect(linesOf(read)).toEqual(expect.arrayContaining(linesOf(whole)));
    expect(read.split('\n').at(-1)).toBe(whole.split('\n').at(-1));
  });
  fc.assert(property, settings);
});

const DISPLAYS = {
  'a bar': (step) => [`\rbar ${step} 日本`, '\r^K'],
  'a block': (step) => [`one ${step}\r\ntwo ${step}\r\n`, '^2K^A^2K^A^2K^G'],
  'a saved place': (step) => [`\x1b7spin ${step}`, '\x1b8^J'],
};

test.for(Object.keys(DISPLAYS))('lines that are logged above %s come exactly once', (name) => {
  const steps = fc.array(fc.boolean(), { maxLength: 30 });
  const property = fc.property(steps, cuts, setups, (logs, sizes, setup) => {
    const logged = logs.map((doesLog, step) => (doesLog ? `^32mlog ${step}.^m\r\n` : ''));
    const output = spelled(
      logged.map((line, step) => line + DISPLAYS[name](step).join('')).join(''),
    );
    const read = readings(cutUp(output, sizes, setup), setup).join('');
    const wanted = logs.flatMap((doesLog, step) => (doesLog ? `log ${step}.` : []));
    expect(linesOf(read).filter((line) => line.startsWith('log'))).toEqual(wanted);
  });
  fc.assert(property, settings);
});

test('the same holds far from the start, and in a ring that has long been full', () => {
  const steps = Array.from({ length: 12_000 }, (_, step) => step);
  const output = steps.map((step) => `^32mlog ${step}.^m\r\n${DISPLAYS['a block'](step).join('')}`);
  const setup = { terminal: { columns: 80, rows: 24 }, maxOutput: 10_000 };
  const read = readings(cutUp(spelled(output.join('')), [9973], setup), setup).join('');
  const logged = linesOf(read).filter((line) => line.startsWith('log'));
  expect(logged).toEqual(steps.map((step) => `log ${step}.`));
});

test.for(['utf8', 'utf16le'])(
  'a string longer than any look back stays hidden in %s',
  (encoding) => {
    const output = `a\x1b]1337;${'ᬛĀ'.repeat(LEAD_IN)}\x07b`;
    expect(readings(cutUp(output, [50_001], { encoding }), { encoding }).join('')).toBe('ab');
  },
);

test('wherever the ring begins, no remains of a sequence show, and no text is dropped', () => {
  const marked = spelled(
    `${'^38;5;1mé\x1b]0;title\x07'.repeat(8000)}\x1b]0;${'t'.repeat(LEAD_IN)}\x07é`,
  );
  const bytes = Buffer.from(marked);
  for (const maxOutput of [0, 1, 2, 3, 500, ...Array.from({ length: 50 }, (_, n) => LEAD_IN + n)]) {
    const transcript = transcriptFor({ maxOutput });
    transcript.outputs.add(1, bytes);
    const raw = transcript.read(0);
    expect(transcript.read(0, PLAIN)).toEqual({ ...raw, text: raw.text.replace(/[^é]/g, '') });
  }
});

test('a read touches a bounded part of what is before its cursor, and at the end nothing', (context) => {
  const transcript = transcriptFor({ maxOutput: 2 ** 21 });
  transcript.outputs.add(1, Buffer.alloc(2 ** 22, 'x'));
  const bytes = vi.spyOn(OutputStore.prototype, 'bytes');
  context.onTestFinished(() => bytes.mockRestore());
  const touched = () => bytes.mock.results.reduce((sum, { value }) => sum + value.length, 0);
  const nothing = { text: '', cursor: 2 ** 22, missedBytes: 0 };
  for (const options of [{}, PLAIN]) expect(transcript.read(2 ** 22, options)).toEqual(nothing);
  expect(touched()).toBe(0);
  expect(transcript.read(2 ** 22 - 1, PLAIN).text).toBe('x');
  expect(touched()).toBeGreaterThan(0);
  expect(touched()).toBeLessThanOrEqual(LEAD_IN);
});
