import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { identify } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { expect, test } from 'vitest';
import { fixture } from '../helpers/scratch.mjs';
import { namesOf, recordFile, scratchLedger } from './helpers.mjs';

const text = readFileSync(fixture('ledger/record-v1.json'), 'utf8');
const { version: _, ...sample } = JSON.parse(text);
const edited = (changes) => JSON.stringify({ ...JSON.parse(text), ...changes });
const self = identify(process.pid);

function ledgerWith(context, contents) {
  const made = scratchLedger(context, sample.owner);
  const file = recordFile(made.dir, sample.owner, sample.name);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, contents);
  return { ...made, file };
}

test.for([
  ['as it was written', text],
  ['with a BOM and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['in UTF-16LE', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['in UTF-16BE', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['with a field that a later release added', edited({ later: [1] })],
])('the version 1 sample reads %s', async ([, contents], context) => {
  const { ledger, problems } = ledgerWith(context, contents);
  // It comes from another boot.
  expect(await ledger.list()).toEqual([
    { ...sample, holders: [sample.holder], status: 'different' },
  ]);
  expect(problems).toEqual([]);
});

test('what is written has the fields of the sample, in the documented place', async (context) => {
  const { ledger, dir } = scratchLedger(context);
  const launch = { file: process.execPath, args: ['-e', ''], holder: self };
  const { record } = await ledger.ensure('web', launch);
  const written = JSON.parse(readFileSync(recordFile(dir, 'project', 'web'), 'utf8'));
  expect(written).toEqual({ version: 1, ...record });
  const { holders, machine, keeper, ...original } = written;
  expect(Object.keys(original)).toEqual(Object.keys(JSON.parse(text)));
});

test.for([
  ['an empty file', '', 'damaged', /JSON/],
  ['half a record', text.slice(0, 100), 'damaged', /JSON/],
  ['null', 'null', 'damaged', /object/],
  ['Latin-1', Buffer.from(text, 'latin1'), 'damaged', /save it as UTF-8/],
  ['UTF-16 with no mark', Buffer.from(text, 'utf16le'), 'damaged', /save it as UTF-8/],
  ['no version', edited({ version: undefined }), 'damaged', /version/],
  ['pid 0', edited({ identity: { ...sample.identity, pid: 0 } }), 'damaged', /pid/],
  ['holders that are no list', edited({ holders: {} }), 'damaged', /holders/],
  ["another owner's record", edited({ owner: 'other' }), 'damaged', /filed/],
  ['a huge file', ' '.repeat(9e6), 'damaged', /larger than/],
  ['a newer format', '{"version":2}', 'newer', /version 2/],
])('%s is reported and kept, and hides nothing', async ([, contents, kind, reason], context) => {
  const { ledger, problems, file } = ledgerWith(context, contents);
  await ledger.record('sound', self);
  const problem = { file, kind, reason: expect.stringMatching(reason) };
  expect(namesOf(await ledger.list())).toEqual(['sound']);
  expect(problems).toEqual([problem]);
  expect((await ledger.prune()).problems).toEqual([problem]);
  await expect(ledger.record(sample.name, self)).rejects.toThrow(file);
  await expect(ledger.ensure(sample.name, { file: 'true' })).rejects.toThrow(file);
  await expect(ledger.stop(sample.name)).rejects.toThrow(file);
  expect(readFileSync(file).equals(Buffer.from(contents))).toBe(true);
  expect(await ledger.remove(sample.name)).toBe(true);
});

test('a problem that nobody asked to hear of is a process warning', async (context) => {
  const { dir, file } = ledgerWith(context, '{');
  const warned = once(process, 'warning');
  await openLedger({ dir, owner: sample.owner }).list();
  expect((await warned)[0].message).toContain(file);
});

test('the litter of editors and file managers is ignored', async (context) => {
  const { ledger, problems, file, dir } = ledgerWith(context, text);
  for (const litter of [
    `${file}~`,
    join(dirname(file), '._a.json'),
    join(dir, 'records/.DS_Store'),
  ]) {
    writeFileSync(litter, 'x');
  }
  expect(await ledger.list({ allOwners: true })).toHaveLength(1);
  expect(problems).toEqual([]);
});
