import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reaper, startJob } from 'procguard';
import { expect, test, vi } from 'vitest';
import { until } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { ask, jobFor, needLinux, node, printed, sh } from './helpers.mjs';

const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

async function collect(job) {
  let text = '';
  for await (const piece of job) text += piece;
  return text;
}

test('each cursor gets what is new to it, with both streams in the order written', async (context) => {
  const job = jobFor(context, sh('echo a; echo b >&2; echo c; read line; echo "$line" >&2'));
  expect(job.read()).toEqual({ text: '', cursor: 0, missedBytes: 0 });
  await printed(job, 'c\n');
  expect(job.read()).toEqual({ text: 'a\nb\nc\n', cursor: 6, missedBytes: 0 });
  await ask(job, 'é\n', 'é\n');
  expect(job.read(6)).toEqual({ text: 'é\n', cursor: 9, missedBytes: 0 });
  expect(job.read(9).text).toBe('');
  expect(await job.result).toMatchObject({ ok: true, stdout: 'a\nb\nc\né\n', stderr: '' });
  expect(job.read().text).toBe('a\nb\nc\né\n');
});

test('without mergeOutput the result has the streams apart, and read has both', async (context) => {
  const seen = [];
  const onOutput = (text, stream) => seen.push([text, stream]);
  const job = jobFor(context, sh('echo a; read _; echo b >&2'), { mergeOutput: false, onOutput });
  await printed(job, 'a\n');
  await job.write('\n');
  expect(await job.result).toMatchObject({ stdout: 'a\n', stderr: 'b\n' });
  expect(job.read().text).toBe('a\nb\n');
  expect(seen).toEqual([
    ['a\n', 'stdout'],
    ['b\n', 'stderr'],
  ]);
});

test('any number of iterators get everything, early or late', async (context) => {
  const job = jobFor(context, sh('seq 50000'));
  const early = await Promise.all([collect(job), collect(job)]);
  for (const text of [...early, await collect(job)]) expect(text === numbers(50_000)).toBe(true);
});

test('leaving an iteration does not stop the job', async (context) => {
  const job = jobFor(context, sh('echo first; exec cat'));
  for await (const _ of job) break;
  await ask(job, 'second\n', 'second');
});

test('a stalled reader does not block the command, and is told what it missed', async (context) => {
  const job = jobFor(context, sh('echo first; read _; seq 500000'), { maxOutput: 1000 });
  const reader = job[Symbol.asyncIterator]();
  expect((await reader.next()).value).toBe('first\n');
  await job.write('\n');
  const all = numbers(500_000);
  const [text, missedBytes] = [all.slice(-1000), all.length - 1000];

  const omitted = { stdout: { at: 0, bytes: missedBytes + 6 } };
  const stdout = `\n[... ${missedBytes + 6} bytes omitted ...]\n${text}`;
  expect(await job.result).toMatchObject({ ok: true, stdout, omitted });
  expect(job.read(6)).toEqual({ text, cursor: all.length + 6, missedBytes });
  expect((await reader.next()).value).toBe(`\n[... ${missedBytes} bytes omitted ...]\n${text}`);
  expect((await reader.next()).done).toBe(true);
});

test('a result is ok past the default limit, and a tail that is JSON does not pass for the whole', async (context) => {
  const { ok, stdout } = await jobFor(
    context,
    sh(`echo 1; head -c ${2 ** 24} /dev/zero | tr '\\0' ' '; echo 2`),
  ).result;
  expect([ok, stdout.slice(0, 27)]).toEqual([true, '\n[... 4 bytes omitted ...]\n']);
  expect(() => JSON.parse(stdout)).toThrow(SyntaxError);
});

test('pieces of base64 add up to the output', async (context) => {
  const job = jobFor(context, sh('printf abcd; read _; printf e'), { encoding: 'base64' });
  await printed(job, btoa('abc'));
  const { text, cursor } = job.read();
  await job.write('\n');
  await job.result;
  expect(text + job.read(cursor).text).toBe(btoa('abcde'));
});

test('under a flood the event loop turns, and no more than maxOutput is kept', async (context) => {
  const job = jobFor(context, ['yes', ['€']], { maxOutput: 1001 });
  await until(() => job.read().cursor > 2 ** 25);
  const { text, cursor, missedBytes } = job.read();
  expect(text).toMatch(/^[€\n]{499,502}$/);
  expect(missedBytes + Buffer.byteLength(text)).toBe(cursor);
});

test('half a character waits for its end, or for the end of the output', async (context) => {
  const job = jobFor(context, sh("printf 'a\\342\\202'; read _; printf '\\254\\342'"));
  await printed(job, 'a');
  expect(job.read()).toMatchObject({ text: 'a', cursor: 1 });
  await job.write('\n');
  expect(await collect(job)).toBe('a€\ufffd');
});

test('an iteration over UTF-16 ends, though the last byte is half a character', async (context) => {
  const job = jobFor(context, sh("printf 'a\\0b'"), { encoding: 'utf16le' });
  expect(await collect(job)).toBe('a');
  expect(job.cursor).toBe(3);
  expect(job.read(0, { plain: true }).text).toBe('a');
});

test('the cursor of a full ring, and a read from it, decode nothing', async (context) => {
  const job = jobFor(context, sh('seq 100000'), { maxOutput: 100_000 });
  await job.result;
  const decode = vi.spyOn(Buffer.prototype, 'toString');
  const read = job.read(job.cursor);
  const decoded = decode.mock.results.map(({ value }) => value).join('');
  decode.mockRestore();
  expect([read, decoded]).toEqual([{ text: '', cursor: 588_895, missedBytes: 0 }, '']);
});

test('the output of leftovers goes on arriving after the exit', async (context) => {
  const job = jobFor(context, sh('exec 3<&0; (read line <&3; echo "late $line") & exit 4'));
  expect(await job.exited).toEqual({ code: 4, signal: null });
  expect(job.tree()).toHaveLength(1);
  await job.write('word\n');
  expect(await job.result).toMatchObject({ exitCode: 4, stdout: 'late word\n' });
});

test('a child that prints 100 KB and exits at once loses none', async (context) => {
  needLinux(context, 'only Linux has pipes of different sizes');
  const job = jobFor(context, node("process.stdout.write('x'.repeat(100_000)); process.exit()"));
  expect((await job.result).stdout).toHaveLength(100_000);
});

test('the log gets all output, after what it held, and only its owner may read it', async (context) => {
  const log = join(scratchDirectory(context), 'log');
  await jobFor(context, sh("printf '\\377' >&2"), { log }).result;
  const result = await jobFor(context, sh('seq 100000'), { log, maxOutput: 10 }).result;
  expect(readFileSync(log, 'latin1') === `\xff${numbers(100_000)}`).toBe(true);
  expect(statSync(log).mode & 0o777).toBe(0o600);
  expect(result).not.toHaveProperty('logError');
});

test('a full disk is reported at once and in the result, and the job goes on', async (context) => {
  need(context, existsSync('/dev/full'), 'there is no /dev/full');
  const warned = once(process, 'warning');
  const job = jobFor(context, sh('echo one; read _; echo two'), { log: '/dev/full' });
  expect((await warned)[0]).toMatchObject({
    code: 'PROCGUARD_LOG',
    message: expect.stringContaining('ENOSPC'),
  });
  await job.write('\n');
  const logError = { cause: { code: 'ENOSPC' } };
  expect(await job.result).toMatchObject({ ok: true, stdout: 'one\ntwo\n', logError });
});

test('a log that cannot be opened throws, and nothing is started', (context) => {
  const cwd = scratchDirectory(context);
  writeFileSync(join(cwd, 'file'), '');
  const start = () => startJob(...sh('sleep 600'), { log: join(cwd, 'file', 'log') });
  expect(start).toThrow(/file.log" cannot be opened: ENOTDIR/);
  expect(reaper.list()).toEqual([]);
});

test.for([-1, 0.5, 1, '0'])('the cursor %j is refused', (cursor, context) => {
  expect(() => jobFor(context, ['cat']).read(cursor)).toThrow(/cursor/);
});
