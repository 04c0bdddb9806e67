// The bytes are modelled on conhost's source: XtermEngine::_MoveCursor and _PaintUtf8BufferLine.
import { expect, test } from 'vitest';
import { PlainText } from '../../lib/output/index.ts';
import { jobFor } from '../job/helpers.mjs';
import { CONHOST, spelled } from './helpers.mjs';

test.for([
  ['a trailing space', `${CONHOST}Name?^1C`, 'Name? '],
  ['spaces between words', 'a^3Cb', 'a   b'],
  ['empty lines', `${CONHOST}a\r\nport 80^5;3Hb`, 'a\r\nport 80\n\n\n  b'],
  ['a move from an unknown row', 'port 80^5;1Hb', 'port 80\nb'],
  ['a padded row', 'port 80^73X^73C\r\n', 'port 80\r\n'],
  ['a padded prompt', 'Name?^75X^75C^4;7H', 'Name? '],
  ['a move back in the row', `${CONHOST}port 80^1;6H`, 'port 80'],
])('%s, whole or in single characters', ([, output, plain]) => {
  const stripper = new PlainText();
  expect(new PlainText().of(spelled(output))).toBe(plain);
  expect([...spelled(output)].map((piece) => stripper.of(piece)).join('')).toBe(plain);
});

test('huge moves stay in proportion', () => {
  const output = spelled('^99999999Cx^99999999B').repeat(10_000);
  expect(new PlainText().of(output).length).toBeLessThan(output.length * 6 + 2 ** 16);
});

test.for([
  ['Name? ', 'Name?^1C'],
  [/port \d+\n/, 'port 3000^3;1H'],
])('waitFor finds %s', async ([output, bytes], context) => {
  const job = jobFor(context, ['printf', ['%s', CONHOST + spelled(bytes)]]);
  expect(await job.waitFor({ output })).toMatchObject({ met: 'output' });
});
