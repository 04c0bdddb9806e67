import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { probe, reaper } from 'procguard';
import { afterEach, expect, test } from 'vitest';
import { isAlive } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const parse = JSON.parse;

afterEach(() => expect(reaper.list()).toEqual([]));

test('an answer is parsed', async () => {
  expect(await probe('echo', ['{"a":1}'], { parse, timeout: 30_000 })).toEqual({
    ok: true,
    value: { a: 1 },
  });
});

test.for([
  ['procguard-absent', [], {}, /ENOENT/],
  ['sh', ['-c', 'echo 1; printf "a\\nb\\n" >&2; exit 2'], { check: true }, /code 2: b$/],
  ['sleep', ['60'], { timeout: 20 }, /timed out after 20 ms/],
  ['echo', ['12345'], { maxOutput: 2 }, /truncated/],
  ['printf', ['{\\nnot\\njson'], {}, /could not be parsed/],
  ['true', [], { parse: () => Promise.reject('two\nlines') }, /parsed: two lines$/],
])('%s %j fails with a reason of one line', async ([file, args, options, reason]) => {
  const result = await probe(file, args, { parse, timeout: 30_000, ...options });
  expect(result).toEqual({ ok: false, reason: expect.stringMatching(reason) });
  expect(result.reason).not.toContain('\n');
});

test('after 3 s by default, a tree that ignores SIGTERM and hides is gone', async (context) => {
  const file = join(scratchDirectory(context), 'pids');
  const script = 'trap "" TERM; setsid sleep 60 & echo $$ $! > "$0"; wait';
  const result = await probe('sh', ['-c', script, file], { parse, gracePeriod: 600_000 });
  expect(result).toEqual({ ok: false, reason: 'sh timed out after 3000 ms' });
  expect(readFileSync(file, 'utf8').split(' ').map(Number).map(isAlive)).toEqual([false, false]);
});

test('misuse rejects', async () => {
  await expect(probe('true', [])).rejects.toThrow(/parse.*function/);
  await expect(probe('true', [], { parse, timeout: 0 })).rejects.toThrow(RangeError);
});
