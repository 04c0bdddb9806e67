import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Dialogue } from '../../lib/job/dialogue.ts';
import { EchoSorter } from '../../lib/job/echo/index.ts';
import { Transcript } from '../../lib/job/transcript.ts';
import { piecesOf, settings, sizes } from './pieces.mjs';

const COOKED = { echoes: true, readsByLines: true };
const HIDDEN = { echoes: false, readsByLines: true };
const RAW = { echoes: false, readsByLines: false };
const BASH = '\x1b[?2004h$ ';
const LEAVE = '\r\n\x1b[?2004l\r';

/** A step is `[keys, modes]`, or output. Returns the output with its echo between « and ». */
function sort(before, steps, cuts) {
  let marked = '';
  const sorter = new EchoSorter(before, (text, isEcho) => {
    marked += isEcho ? `«${text}»` : text;
  });
  for (const step of steps) {
    if (Array.isArray(step)) sorter.expect(...step);
    else for (const piece of piecesOf(step.replace(/[«»]/g, ''), cuts)) sorter.add(piece);
  }
  sorter.giveUp();
  return marked.replaceAll('»«', '');
}

const pyrepl = (drawn) => `\x1b[?25l\x1b[9D\x1b[1;35m>>> \x1b[0m${drawn}\x1b[?25h`;

// The editors' drawings are shortened from those of bash 5.2, zsh 5.9, Python 3.13 and Node 20.
const cases = {
  "cat's copy": ['', ['hi\r', COOKED], '«hi\r\n»hi\r\n'],
  'a reply that quotes the input': ['', ['hi\n', COOKED], '«hi\r\n»got: hi\r\n> hi\r\n'],
  'control keys': ['', ['a\x01\x1b[A\x03', COOKED], '«a^A^[[A^C»'],
  'output around the lines': ['', ['aa\rbb\r', COOKED], '1\r\n«aa\r\n»aa\r\n«bb\r\n»bb\r\n'],
  'a line in several writes': [
    '',
    ['h', COOKED],
    '«h»',
    ['i', COOKED],
    ['\r', COOKED],
    '«i\r\n»hi',
  ],
  'an echo that ^C discards': ['', ['lost\r\x03', COOKED], '«^C»lost\r\n'],
  'an echo that never came': ['', ['a\r', COOKED], '1\r\n', ['b\r', COOKED], '«b\r\n»a\r\n'],
  'the echo off': ['Password: ', ['hi\r', HIDDEN], 'hi\r\n'],
  'a raw cat': ['', ['hi\n', RAW], 'hi\r\n'],
  'a key that starts the reply': ['Keys: ', ['r', RAW], 'restarting\r\n'],
  'a masked password': ['Password: ', ['hi\r', RAW], '**\r\ngot hi\r\nhi\r\n'],
  'an editor that does not echo': [BASH, ['echo hi\r', RAW], '\x1b[?2004l\rhi\r\n'],
  readline: [BASH, ['echo hi\r', RAW], `«echo hi${LEAVE}»hi\r\n${BASH}`],
  'a prompt that was on its way': ['', ['ls\r', RAW], `done\r\n${BASH}«ls${LEAVE}»ls\r\n`],
  'typing ahead': ['', ['ls\r', COOKED], `«ls\r\n»Welcome\r\n>>> «ls\r\n»ls\r\n>>> `],
  'two lines': [BASH, ['a\rb\r', RAW], `«a${LEAVE}»1\r\n${BASH}«b${LEAVE}»b\r\n`],
  'a line that arrives late': [BASH, ['a\rb\r', RAW], `«a${LEAVE}b\r\n»${BASH}«b${LEAVE}»b\r\n`],
  'a line that overtakes another': [
    BASH,
    ['a\rb\rc\r', RAW],
    `«a${LEAVE}c\r\n»1\r\n${BASH}«b${LEAVE}»2\r\n${BASH}«c${LEAVE}»3`,
  ],
  'a line that is typed before the last is drawn': [
    '',
    ['a 1\r', RAW],
    BASH,
    ['a 2\r', RAW],
    `«a 1${LEAVE}»1\r\n${BASH}«a 2${LEAVE}»2`,
  ],
  'a line whose first key finds the editor back': [
    '',
    ['l', COOKED],
    ['s -a\r', RAW],
    `${BASH}«ls -a${LEAVE}»ls`,
  ],
  'a suggestion': [
    '> ',
    ['a.l', RAW],
    '«a.l\x1b[90mog\x1b[39m\r\n\x1b[90m[Function]\x1b[39m\x1b[1A»',
    ['og\r', RAW],
    '«\x1b[0Kog\r\r\n»a.log',
  ],
  "a line after a pager's key": [':', ['q', RAW], `\r${BASH}`, ['ls\r', RAW], `«ls${LEAVE}»ls`],
  'a line whose writes the prompt parts': [
    '$ ',
    ['echo ', RAW],
    `\r\n${BASH}`,
    ['hi\r', RAW],
    `«echo hi${LEAVE}»hi\r\n`,
  ],
  'a scrolled line': ['$ ', ['echo 123456\r', RAW], '«\r<3456\r\n»123456\r\n'],
  'a scrolled line typed ahead': ['', ['a 123\r', COOKED], '«a 123\r\n»$ \r«<23\r\n»123'],
  'a paste': [
    BASH,
    ['\x1b[200~a 1\nb 2\x1b[201~\r', RAW],
    `«\x1b[7ma 1\x1b[27m\r\n\r\x1b[7mb 2\x1b[27m\x1b[Aa 1\r\n\rb 2${LEAVE}»1\r\n`,
  ],
  "zsh's wrap": [BASH, ['echo abcd\r', RAW], '«e\becho ab \r\x1b[Kc\rcd\x1b[?2004l\r\r\n»abcd\r\n'],
  "Python's redraws": [
    '\x1b[?2004h>>> ',
    ['1+23\r', RAW],
    `«${pyrepl('1')}${pyrepl('1+')}\n${pyrepl('1+\\')}\x1b[1@2\x1b[1@3\n\r\x1b[?2004l»24\r\n`,
  ],
  "Node's readline": ['', ['hi\r', COOKED], '«hi\r\n»\x1b[1G\x1b[0J? \x1b[3G«hi\r\r\n»hi\r\n'],
  'unknown modes': ['', ['hi\r', undefined], '«hi\r\n»hi\r\n'],
};

test.for(Object.keys(cases))('%s, wherever the reads are cut', (name) => {
  const [before, ...steps] = cases[name];
  const expected = steps
    .filter((step) => !Array.isArray(step))
    .join('')
    .replaceAll('»«', '');
  expect(sort(before, steps, [1000])).toBe(expected);
  const property = fc.property(sizes, (cuts) => {
    expect(sort(before, steps, cuts)).toBe(expected);
  });
  fc.assert(property, { ...settings, numRuns: 60 });
});

test('a short echo is not taken from the end of a word', () => {
  expect(sort('', [['y\r', COOKED], 'ready\r\ny\r\n'], [100])).toBe('ready\r\n«y\r\n»');
});

test('whatever is typed and printed, all output is passed on once and in order', () => {
  const units = [...'ab <\\\r\n\b\x03\x04\x1b😀', '$ ', BASH, '\x1b[0J', '\x1b[200~', '\x1b]0;'];
  const text = fc.string({ unit: fc.constantFrom(...units) });
  const step = fc.oneof(text, fc.tuple(text, fc.constantFrom(COOKED, HIDDEN, RAW, undefined)));
  const property = fc.property(fc.array(step), sizes, (steps, cuts) => {
    const output = steps.filter((each) => !Array.isArray(each)).join('');
    expect(sort('', steps, cuts).replace(/[«»]/g, '')).toBe(output);
  });
  fc.assert(property, { ...settings, numRuns: 1000 });
});

function converse() {
  const transcript = new Transcript({
    maxOutput: 1000,
    encoding: 'utf8',
    options: {},
    settings: {},
  });
  const dialogue = new Dialogue(transcript, 'utf8');
  const print = (text) => transcript.outputs.add(1, Buffer.from(text));
  const type = (keys, modes) => {
    dialogue.noteWrite();
    dialogue.expectEcho(Buffer.from(keys), modes);
  };
  return { transcript, dialogue, print, type };
}

test.for([
  ['the terminal', COOKED, '\r\n'],
  ['an editor', RAW, LEAVE],
])('nothing counts as printed while %s echoes', ([, modes, end]) => {
  const { transcript, dialogue, print, type } = converse();
  print(BASH);
  type('é😀\r', modes);
  for (const character of `é😀${end.slice(0, -1)}`) {
    print(character);
    expect(dialogue.echoedTo).toBe(transcript.end);
  }
  print(`${end.at(-1)}ñ`);
  expect(transcript.read(dialogue.echoedTo).text).toBe('ñ');
});

test('a reader gets the same, whenever it begins to follow', () => {
  const property = fc.property(sizes, fc.nat(12), (cuts, delay) => {
    const { dialogue, print, type } = converse();
    print('é? ');
    type('añb\r', COOKED);
    const pieces = [...piecesOf('añb\r\nañb\r\n', cuts)];
    const texts = ['', ''];
    pieces.slice(0, delay).forEach(print);
    for (const [index, from] of [0, dialogue.lastWrite].entries()) {
      dialogue.follow(from, (text) => {
        texts[index] += text;
      });
    }
    pieces.slice(delay).forEach(print);
    expect(texts).toEqual(['é? \r\nañb\r\n', 'añb\r\n']);
  });
  fc.assert(property, settings);
});
