// A result is never better than what happened.
import { reaper, run, runSync } from 'procguard';
import { afterEach, describe, expect, test } from 'vitest';

afterEach(() => expect(reaper.list()).toEqual([]));

describe.for(['tree', 'group'])('in a %s, a command that exits 0 on SIGTERM', (containment) => {
  const POLITE = ['sh', ['-c', 'sleep 600 & trap "exit 0" TERM; echo; wait']];
  const aborted = { ok: false, outcome: 'aborted', exitCode: 0, reason: 'sh was aborted' };

  test.for([
    ['its guard', run, () => reaper.list()[0].stop()],
    ['disposal', run, () => reaper.list()[0][Symbol.dispose]()],
    ['stopAll', run, () => reaper.stopAll()],
    ['stopAll inside runSync', runSync, () => reaper.stopAll()],
  ])('is aborted when it is stopped through %s', async ([, call, onOutput]) => {
    const result = await call(...POLITE, { containment, onOutput, gracePeriod: 600_000 });
    expect(result).toMatchObject(aborted);
  });

  test('has exited if the signal was only sent to it', async () => {
    const onOutput = () => reaper.list()[0].signalTree('SIGTERM');
    expect(await run(...POLITE, { containment, onOutput })).toMatchObject({ ok: true });
  });
});

describe('22 MB of JSON', () => {
  const NUMBERS = [
    'sh',
    ['-c', 'printf [; yes 1234567, | tr -d "\\n" | head -c 22000000; printf 0]'],
  ];

  test('is not ok by default, and cannot be parsed as other data', async () => {
    const { ok, reason, stdout, omitted, droppedBytes } = await run(...NUMBERS);
    expect(ok).toBe(false);
    expect(reason).toMatch(/raise maxOutput from 16777216, or set truncation: 'mark'/);
    expect(() => JSON.parse(stdout)).toThrow(SyntaxError);
    expect(omitted).toEqual({ stdout: { at: 2 ** 23, bytes: 22_000_003 - 2 ** 24 } });
    expect(droppedBytes).toBe(omitted.stdout.bytes);
  });

  test('arrives whole with no limit', async () => {
    const result = await run(...NUMBERS, { maxOutput: Number.POSITIVE_INFINITY });
    expect([result.stdout.length, 'omitted' in result]).toEqual([22_000_003, false]);
  });
});

describe.for([run, runSync])('past maxOutput, %o', (call) => {
  const write = (options) =>
    call('sh', ['-c', 'printf éabcdefgh; printf 0123456789 >&2'], { maxOutput: 6, ...options });
  const mark = '\n[... 4 bytes omitted ...]\n';

  test.for([
    [undefined, true],
    ['mark', true],
    ['fail', false],
  ])('with truncation %s says what is missing, and where', async ([truncation, ok]) => {
    expect(await write({ truncation })).toMatchObject({
      ok,
      outcome: 'exited',
      stdout: `éa${mark}fgh`,
      stderr: `012${mark}789`,
      droppedBytes: 8,
      omitted: { stdout: { at: 2, bytes: 4 }, stderr: { at: 3, bytes: 4 } },
    });
  });

  test.for([
    ['buffer', 3],
    ['binary', 3],
    ['hex', 6],
    ['base64', 4],
    ['base64url', 4],
  ])('%s gets no marker, and is ok only if that is asked for', async ([encoding, at]) => {
    const bytes = Buffer.from('012678');
    const stdout = encoding === 'buffer' ? bytes : bytes.toString(encoding);
    const kept = { stdout, omitted: { stdout: { at, bytes: 3 } } };
    const print = (truncation) =>
      call('printf', ['012345678'], { maxOutput: 6, encoding, truncation });
    expect(await print()).toMatchObject({
      ...kept,
      ok: false,
      reason: expect.stringMatching(/raise maxOutput from 6$/),
    });
    expect(await print('mark')).toMatchObject({ ...kept, ok: true });
  });

  test('UTF-16 is text, and has a marker that can be read', async () => {
    const input = Buffer.from('abcd', 'utf16le');
    const result = await call('cat', [], { input, encoding: 'utf16le', maxOutput: 4 });
    expect(result).toMatchObject({ ok: true, stdout: `a${mark}d` });
  });

  test("with 'fail' gives a reason, and throws it with check", async () => {
    await expect(async () => write({ truncation: 'fail', check: true })).rejects.toThrow(
      /^sh wrote too much, so its output was truncated by 8 bytes: raise maxOutput from 6$/,
    );
    expect((await write({ truncation: 'fail', maxOutput: 10 })).ok).toBe(true);
  });
});
