import xterm from '@xterm/headless';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Renderer } from '../../lib/plain/index.ts';
import { sized } from '../helpers/tiers.mjs';
import { CONHOST, outputOf, render, spelled } from './helpers.mjs';

const settings = { seed: 20_270_101, numRuns: sized(300, 5000) };
const small = { columns: 10, rows: 4 };

describe.for([
  ['on pipes', undefined, '\n'],
  ['on a terminal', { columns: 40, rows: 8 }, '\r\n'],
])('%s', ([, terminal, newline]) => {
  test.for([
    ['colours and links', '^1;31ma^m \x1b]8;;http://b\x1b\\c\x1b]8;;\x07\x1b(B\n', 'a c\n'],
    ['other controls', 'a\x00\x07\x0e\x7f\x85b\n', 'ab\n'],
    ['tabs, spaces and empty lines', '\ta\t\tb \n\n \n', '\ta\t\tb \n\n \n'],
    ['a progress line', '  9%\r 50%\r100%\n', '100%\n'],
    ['a shorter overwrite', 'abcdef\rXY\n', 'XYcdef\n'],
    ['spaces that hide old text', 'loading...\r          \rdone\n', 'done\n'],
    ['a prompt in place of a bar', 'loading...\r          \rName? ', 'Name? '],
    ['a spinner', 'wait |\b/\b-\b \bok\n', 'wait ok\n'],
    ['overstrike', 'N\bNA\bA _\bx é\bé\n', 'NA x é\n'],
    ['erasing in a line', 'abcdef^3D^K\nabcdef^3D^1K\nabc^2Kd\n', 'abc\n    ef\n   d\n'],
    ['column moves', 'abcdef^2GX^2CY^9GZ\n', 'aXcdYf  Z\n'],
    ['editing in a line', 'abcd\r^P^C^2@X^C^X\n', 'bX  d\n'],
    ['a repeat', '-^4b\n', '-----\n'],
    ['a tab across text', '0123456789\r\tX\n', '01234567X9\n'],
    ['text across a tab', 'a\tb\rxyz\n', 'xyz     b\n'],
    ['wide characters', '日本語\rab\n日本語^3GX\n😀b\rxy\n', 'ab本語\n日X 語\nxyb\n'],
    ['combining marks', 'e\u0301e\u0301z\bZ\rX\n', 'Xe\u0301Z\n'],
    ['log-update', 'log\na 1\nb 1\n^2K^1A^2K^1A^2K^Gdone\n', 'log\ndone\n'],
    ['docker', 'a: wait\nb: wait\n^2A^2K\ra: done\r^2B', 'a: done\nb: wait\n'],
    ['erasing down from the first row', 'a 1\nb 1\n^2F^Ja 2\n', 'a 2\n'],
    ['nested bars', '\rout 0\n\rin 0^A\n\r    ^A\rout 1\n', 'out 1\n'],
    ['save and restore', 'a \x1b7...\nb\x1b8^Jok\nc ^s1^u2\n', 'a ok\nc 2\n'],
    ['clearing', 'error\n^2J^3J^Hnext\n^H^Jthen\x1bclast\n', 'error\nnext\nthen\nlast\n'],
    ["Node's way of clearing", 'error\n\n\n\n^1;1H^0Jready\n', 'error\nready\n'],
    ['a bar on a cleared screen', '^2J^H1%\r^J2%\n', '2%\n'],
    ['the alternate screen', 'a\n^?1049h^Hold^Hcrash^?1049lb\n', 'a\ncrash\nb\n'],
    ["conhost's space", `${CONHOST}Name?^1C`, 'Name? '],
    ["conhost's empty lines", `${CONHOST}port 80^3;1Hnext^9X^9C\n`, 'port 80\n\nnext\n'],
    ['a string that never ends', 'a\x1b]0;title\nb\n', 'a\nb\n'],
    ['a long line', `${'word '.repeat(2000)}\n`, `${'word '.repeat(2000)}\n`],
  ])('%s', ([, output, plain]) => {
    expect(render(spelled(output).replaceAll('\n', newline), terminal)).toBe(plain);
  });
});

test.for([
  ["a line editor's wrap", '> 34567890 \rabc\r\n', '> 34567890abc\n'],
  ['a wide character at the edge', '123456789日\r\n', '123456789日\n'],
  ['a redraw of a line that wraps', 'a\r\n1234567890ab^2K^A^2K\rdone\r\n', 'a\ndone\n'],
  ['a redraw with wrapping off', 'a\r\n^?7l1234567890ab\r\n^A^Kdone\r\n', 'a\ndone\n'],
  ['a move above the screen', '1\r\n2\r\n3\r\n4\r\n5\r^9AX^9B\r\n', '1\nX\n3\n4\n5\n'],
  [
    "apt's bar below a region that scrolls",
    '^1;3r1\r\n\x1b7^4;0f[bar]\x1b82\r\n3\r\n4\r\n5\r\n\x1b7^0;4r\x1b8^J',
    '1\n2\n3\n4\n5\n',
  ],
])('%s', ([, output, plain]) => {
  expect(render(spelled(output), small)).toBe(plain);
});

test('on pipes, where nobody knows the top row, a move to it overwrites nothing', () => {
  expect(render(spelled('error\n^Hstatus'))).toBe('error\nstatus');
});

async function shownByXterm(output, { columns, rows }) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  await new Promise((resolve) => terminal.write(output, resolve));
  const { active } = terminal.buffer;
  return Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString());
}

const TEXT = ['a', 'bc', 'def ', '日', 'e\u0301', '\r', '\r\n', '\n', '^31m'];

test('moves and erasures leave what they leave in xterm.js', async () => {
  const moves = ['\b', '^A', '^2A', '^B', '^3C', '^2D', '^E', '^F', '^4G', '^2;3H', '^3d', '\x1bM'];
  const edits = ['^K', '^1K', '^2K', '^J', '^2X', '^L', '^M', '^2T'];
  const wide = { columns: 300, rows: 4 };
  const trimmed = (lines) =>
    lines
      .map((line) => line.trimEnd())
      .join('\n')
      .trimEnd();
  const property = fc.asyncProperty(outputOf([...TEXT, ...moves, ...edits], 60), async (output) => {
    const lines = render(output, wide).split('\n');
    expect(trimmed(lines)).toBe(trimmed(await shownByXterm(output, wide)));
  });
  await fc.assert(property, settings);
});

test('rows that wrap are overwritten as in xterm.js', async () => {
  const visible = (text) => text.replace(/\s/g, '');
  const units = ['a', 'bc', 'defghij', ' \r', '\r\n', '\b', '^A', '^2C', '^2K', '\r^K', '\r^P'];
  const property = fc.asyncProperty(outputOf(units, 60), async (output) => {
    const shown = await shownByXterm(output, small);
    expect(visible(render(output, small))).toBe(visible(shown.join('')));
  });
  await fc.assert(property, settings);
});

test('noise gives text with no controls, and hides no later line', () => {
  const units = [...'\x1b\x1b[]P;?019ABCDHJKLMPSTXbdhlrsu@78c\r\n\b\t\0\x9b日\u0301', '^', '^'];
  const size = fc.option(
    fc.record({ columns: fc.integer({ min: 1, max: 9 }), rows: fc.integer({ min: 1, max: 4 }) }),
    { nil: undefined },
  );
  const property = fc.property(outputOf(units, 200), size, (noise, terminal) => {
    const plain = render(`${noise}\r\n\x1bcready`, terminal);
    expect(plain).not.toMatch(/[^\P{Cc}\n\t]/u);
    expect(plain).toMatch(/ready$/);
  });
  fc.assert(property, settings);
});

test.for([
  '^999999999Cx\n',
  '^99999Bx^2J',
  'x^99999999999b',
  'x^9999S',
  'x\r^9999@\n',
  'x^9999Tx^2J',
])('the text of %j stays in proportion to it', (unit) => {
  const output = spelled(unit).repeat(20_000);
  expect(render(output).length).toBeLessThan(output.length * 6 + 2 ** 16);
});

test.for([
  ['line', '', 'x'],
  ['line that is overwritten', '', `${'x'.repeat(99)}\r`],
  ['run of marks', 'e', '\u0301'],
  ['string', '\x1b]0;', 'x'],
  ['number', '\x1b[', '9'],
])('of an endless %s, only a bounded part is held', ([name, start, unit]) => {
  const renderer = new Renderer(name === 'run of marks' ? small : undefined);
  const piece = unit.repeat(2 ** 16 / unit.length);
  renderer.add(start);
  for (let turn = 0; turn < 32; turn++) renderer.add(piece);
  expect(renderer.unsettled.length).toBeLessThanOrEqual(2 ** 20);
});
