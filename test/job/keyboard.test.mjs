// Which replies are typed, as pure logic.
import { execFileSync } from 'node:child_process';
import xterm from '@xterm/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile } from '../identity/specimens.mjs';

const PARTS = ['own_echoes', 'query_scanner', 'replies'].map((name) => `native/posix/host/${name}`);
const hex = (text) => Buffer.from(text).toString('hex');
const textOf = (digits) => Buffer.from(digits, 'hex').toString();

/** One answer for each of keyboard-driver.cc's commands. */
function drive(commands) {
  const sources = PARTS.map((part) => `${part}.cc`);
  const driver = compile(
    'c++',
    ['test/job/keyboard-driver.cc', ...sources, 'native/linux/terminal_quirks.cc'],
    ['-std=c++20', '-Inative'],
    PARTS.map((part) => `${part}.h`),
  );
  const answers = execFileSync(driver, { input: `${commands.join('\n')}\n`, encoding: 'utf8' });
  return answers.split('\n').slice(0, -1);
}

function inPieces(text, length) {
  return text.match(new RegExp(`[^]{1,${length}}`, 'g')) ?? [];
}

const print = (text) => `print ${hex(text)}`;
const answer = (row) => `answer ${hex(`\x1b[${row};1R`)}`;
const ASK = print('\x1b[6n');
const rowsIn = (typed) => [...textOf(typed).matchAll(/\[(\d+);1R/g)].map(([, row]) => Number(row));

// biome-ignore format: a table
test.for([
  ['is typed to a key reader', ['keys', ASK, answer(1)], [1]],
  ['outlasts its drawing, and any delay', ['keys', ASK, print('text'), 'wait 600000', answer(1)], [1]],
  ['waits for the turn to keys', ['lines', ASK, answer(1), 'wait 900', 'keys'], [1]],
  ['but only for a second', ['lines', ASK, answer(1), 'wait 1000', 'keys'], []],
  ['outlasts the end of a line', ['lines', ASK, print('\r\n'), answer(1), 'keys'], [1]],
  ['outlasts more queries', ['lines', ASK, print('x\x1b[6n'), answer(1), answer(2), 'keys'], [1, 2]],
  ['is dropped at more text', ['lines', ASK, answer(1), print('text'), 'keys'], []],
  ['also if it comes after that', ['lines', ASK, print('text'), 'keys', answer(1)], []],
  ['is dropped if the asker has given up', ['keys', ASK, 'lines', print('text'), 'keys', answer(1)], []],
  ['is dropped with a new foreground', ['keys', ASK, answer(1), 'group 2'], []],
  ['is not given to the next asker', ['keys', ASK, 'group 2', ASK, answer(1), answer(2)], [2]],
  ['is not lost to one that never came', ['keys', ASK, 'group 2', 'wait 0', 'wait 6000', ASK, answer(2)], [2]],
  ['is held again if it was not read', ['keys', ASK, ASK, answer(1), 'wait 99', 'ignore', answer(2)], [1, 2]],
  ['is not typed unasked', ['keys', print('\x1b]0;title\x07\x1b[1m'), answer(1)], []],
])('a reply %s', ([, commands, rows]) => {
  expect(rowsIn(drive([...commands, 'read']).at(-1))).toEqual(rows);
});

test('a query that may get no reply is awaited only briefly', () => {
  const awaitedAfter = (query, ms) => drive([print(query), `wait ${ms}`, 'awaited']).at(-1);
  const colour = '\x1b]11;?\x07';
  const answers = [
    awaitedAfter(colour, 0),
    awaitedAfter(colour, 999),
    awaitedAfter('\x1b[c', 9999),
  ];
  expect(answers).toEqual(['yes', 'no', 'yes']);
});

test('of a flood, only the newest replies are kept, each whole', () => {
  const rows = Array.from({ length: 30_000 }, (_, index) => 100_000 + index);
  const commands = rows.flatMap((row) => [ASK, answer(row)]);
  const typed = drive([...commands, ...Array(400).fill('read')])
    .slice(commands.length)
    .join('');
  const kept = rows.slice(-Math.floor(65_536 / '\x1b[100000;1R'.length));
  expect(textOf(typed)).toBe(kept.map((row) => `\x1b[${row};1R`).join(''));
});

test('queries and replies are counted alike, however the output is cut', async () => {
  const queries = [
    '[5n',
    '[6n',
    '[?6n',
    '[c',
    '[0c',
    '[>c',
    '[>0c',
    '[?2026$p',
    '[4$p',
    'P$qm\x1b\\',
  ];
  const others = [
    '[1m',
    '[2 q',
    '[?u',
    '[1c',
    '[7n',
    '[6',
    ']0;[6n\x07',
    ']11;?',
    'P+q',
    '(B',
    '[!p',
  ];
  const sequence = fc.constantFrom(...queries, ...others).map((rest) => `\x1b${rest}`);
  const piece = fc.oneof(sequence, sequence, fc.constantFrom('x', 'é', '\x18', '\x1b'));
  const cases = fc.tuple(fc.array(piece, { maxLength: 20 }), fc.integer({ min: 1, max: 30 }));
  const emulator = new xterm.Terminal({ logLevel: 'off' });
  const replies = [];
  emulator.onData((reply) => replies.push(reply));
  for (const [pieces, length] of fc.sample(cases, { seed: 1, numRuns: 150 })) {
    const output = `${pieces.join('')}\x18`;
    await new Promise((resolve) => emulator.write(output, resolve));
    const total = (commands) => drive(commands).reduce((sum, count) => sum + Number(count), 0);
    const answered = total(replies.splice(0).map((reply) => `isSure ${hex(reply)}`));
    expect(total(inPieces(output, length).map(print)), JSON.stringify(output)).toBe(answered);
  }
});

test('just the echoes are taken out, however the output is cut', () => {
  const text = fc.string({ unit: fc.constantFrom(...'^[1;x'), maxLength: 6 });
  const cases = fc.tuple(fc.array(text, { maxLength: 5 }), fc.integer({ min: 1, max: 12 }));
  for (const [texts, length] of fc.sample(cases, { seed: 1, numRuns: 100 })) {
    const output = `${texts.map((before) => `${before}^[[1;1R`).join('')}^[[1;1R`;
    const kept = drive([
      ...texts.map(() => `expect ${hex('\x1b[1;1R')}`),
      ...inPieces(output, length).map((piece) => `part ${hex(piece)}`),
      'last',
    ]);
    expect(textOf(kept.join(''))).toBe(`${texts.join('')}^[[1;1R`);
  }
});
