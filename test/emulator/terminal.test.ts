// The far end of a terminal, as pure logic.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { abridge } from '../../lib/terminal/backlog.js';
import { Emulator } from '../../lib/terminal/emulator.js';
import { Terminal } from '../../lib/terminal/terminal.js';

const size = { columns: 20, rows: 5 };
const toLatin1 = (text) => Buffer.from(text).toString('latin1');

function repliesTo(...pieces) {
  const terminal = new Terminal(size);
  return pieces.flatMap((piece) => terminal.show(Buffer.from(piece))).join('');
}

const ANSWERS = [
  ['attributes', '\x1b[c', '\x1b[?1;2c'],
  ['secondary attributes', '\x1b[>0c', '\x1b[>0;276;0c'],
  ['status', '\x1b[5n', '\x1b[0n'],
  ['the cursor', '\x1b[H\r\né日本🙂\x1b[6n', '\x1b[2;8R'],
  ['the cursor in the corner', '\x1b[999;999Hx\x1b[?6n', '\x1b[?5;20R'],
  ['a mode', '\x1b[?2004h\x1b[?2004$p', '\x1b[?2004;1$y'],
  ['a mode that it lacks', '\x1b[?31337$p', '\x1b[?31337;0$y'],
  ['the size', '\x1b[18t\x1b[19t', '\x1b[8;5;20t\x1b[9;5;20t'],
  ['the size in pixels', '\x1b[14t\x1b[16t', '\x1b[4;80;160t\x1b[6;16;8t'],
  ['the scrolling region', '\x1bP$qr\x1b\\', '\x1bP1$r1;5r\x1b\\'],
  ['the background', '\x1b]11;?\x07', '\x1b]11;rgb:0000/0000/0000\x07'],
  [
    'two colours',
    '\x1b]10;?;?\x1b\\',
    '\x1b]10;rgb:ffff/ffff/ffff\x1b\\\x1b]11;rgb:0000/0000/0000\x1b\\',
  ],
  [
    'the palette',
    '\x1b]4;1;?;110;?;244;?;256;?\x07',
    '\x1b]4;1;rgb:cdcd/0000/0000\x07\x1b]4;110;rgb:8787/afaf/d7d7\x07\x1b]4;244;rgb:8080/8080/8080\x07',
  ],
  ['the clipboard', '\x1b]52;c;?\x07', ''],
  ['the title', '\x1b]0;typed\x07\x1b[21t', ''],
];

describe('queries', () => {
  test.for(ANSWERS)('%s', ([, query, reply]) => {
    expect(repliesTo(query)).toBe(reply);
  });

  test('each is answered once and in order, however the reads fall', () => {
    const asked = fc.array(fc.constantFrom(...ANSWERS), { maxLength: 12 });
    const property = fc.property(asked, fc.infiniteStream(fc.nat(12)), (rows, lengths) => {
      const bytes = Buffer.from(rows.map(([, query]) => `${query}text`).join(''));
      const pieces = [];
      for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
        pieces.push(bytes.subarray(at, at + 1 + lengths.next().value));
      }
      expect(repliesTo(...pieces)).toBe(rows.map(([, , reply]) => reply).join(''));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('one in a spelling that was passed over is not answered late', () => {
    expect(repliesTo('\x9b6n', 'text', '\x1b[5n')).toBe('\x1b[0n');
  });

  test('the cursor and the modes are true after more output than is kept', () => {
    const lines = 'a line of \x1b[31mtext\x1b[m\r\n'.repeat(1000);
    const flood = Array(100).fill(lines);
    const replies = repliesTo('\x1b[?2004h\x1b[1;3r', ...flood, 'abc\x1b[6n\x1b[?2004$p');
    expect(replies).toBe('\x1b[3;4R\x1b[?2004;1$y');
  });

  test('a resize counts from where it came', () => {
    const terminal = new Terminal(size);
    terminal.show(Buffer.from('\x1b[999;999H'));
    terminal.resize({ columns: 40, rows: 10 });
    expect(terminal.show(Buffer.from('\x1b[6n\x1b[18t'))).toEqual(['\x1b[5;20R', '\x1b[8;10;40t']);
  });

  test('the largest terminal takes bounded memory', () => {
    const terminal = new Terminal({ columns: 65_535, rows: 65_535 });
    expect(terminal.screen().lines).toHaveLength(32);
  });
});

describe('abridged output', () => {
  const word = fc.constantFrom(
    ...['a', 'word ', '日本', '🙂', 'e\u0301', '\r', '\n', '\r\n', '\t', '\b', '\0'],
    ...['\x1b[1;31m', '\x1b[K', '\x1b[3G', '\x1b[2C'],
  );
  const lasting = fc.constantFrom(
    ...['\x1b[H', '\x1b[2A', '\x1b[2J', '\x1b[2;4r\x1b[3H', '\x1b[r', '\x1b7', '\x1b8', '\x1bM'],
    ...[
      '\x1b[?1049h',
      '\x1b[?1049l',
      '\x1b[?7l',
      '\x1b[?7h',
      '\x1b[4h',
      '\x1b[4l',
      '\x1b(0',
      '\x1b(B',
    ],
    ...['\x1b]0;title\x07', '\x1b[5H'],
  );
  const words = fc.array(word, { maxLength: 8 }).map((some) => some.join(''));
  const lines = fc
    .tuple(words, fc.nat(40))
    .map(([line, count]) => Array.from({ length: count }, (_, at) => `${at}${line}\r\n`).join(''));
  const longLine = fc.nat(1500).map((length) => '0123456'.repeat(length).slice(0, length));
  const output = fc.array(fc.oneof(words, lasting, lines, longLine), { maxLength: 10 });

  test('leaves the same screen', () => {
    const screenOf = (text) => {
      const emulator = new Emulator(size);
      emulator.write(text);
      return emulator.screen();
    };
    let shortened = 0;
    const property = fc.property(output, (parts) => {
      const whole = toLatin1(parts.join(''));
      const abridged = abridge(whole, size);
      if (abridged.length < whole.length * 0.7) shortened++;
      expect(screenOf(abridged)).toEqual(screenOf(whole));
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
    expect(shortened).toBeGreaterThan(50);
  });
});
