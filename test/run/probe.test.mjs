import { probe, reaper } from 'procguard';
import { afterEach, expect, test } from 'vitest';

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

test('it times out after 3 s by default', async () => {
  const reason = 'sleep timed out after 3000 ms';
  expect(await probe('sleep', ['60'], { parse })).toEqual({ ok: false, reason });
});

test('misuse rejects', async () => {
  await expect(probe('true', [])).rejects.toThrow(/parse.*function/);
  await expect(probe('true', [], { parse, timeout: 0 })).rejects.toThrow(RangeError);
});
