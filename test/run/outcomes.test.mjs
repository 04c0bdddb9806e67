// What run and runSync share, under both containments.
import { ProcguardError, reaper, run, runSync } from 'procguard';
import { afterEach, expect } from 'vitest';
import { describeMatrix } from '../helpers/matrix.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';

const forms = ['tree', 'group'].flatMap((containment) => [
  [`run, ${containment}`, run, containment],
  [`runSync, ${containment}`, runSync, containment],
]);

afterEach(() => expect(reaper.list()).toEqual([]));

describeMatrix(forms)('%s', ([, call, containment], test) => {
  const start = async (file, args, options) => call(file, args, { containment, ...options });
  const sh = (script, options) => start('sh', ['-c', script], options);

  /** Aborts once `stdout` has been written, so that no test depends on how long that takes. */
  function abortingAfter(stdout) {
    const controller = new AbortController();
    let seen = '';
    const onOutput = (chunk) => {
      seen += chunk;
      if (stdout.test(seen)) controller.abort(new Error('enough\nnow'));
    };
    return { signal: controller.signal, onOutput };
  }

  test('success', async () => {
    expect(await sh('cat; echo out; echo err >&2')).toEqual({
      ok: true,
      outcome: 'exited',
      exitCode: 0,
      signal: null,
      stdout: 'out\n',
      stderr: 'err\n',
      droppedBytes: 0,
      durationMs: expect.toSatisfy((duration) => duration > 0),
      usage: expect.objectContaining({ processes: 0 }),
      cleanup: { stopped: [], survivors: [], forced: false },
    });
  });

  test.for([
    [
      'printf "first\\n\\033[1mlast\\n" >&2; exit 3',
      { outcome: 'exited', exitCode: 3, reason: 'sh exited with code 3: last' },
    ],
    [
      'kill -USR1 $$',
      { outcome: 'signaled', signal: 'SIGUSR1', reason: 'sh was killed by SIGUSR1' },
    ],
  ])('%s is a result', async ([script, expected]) => {
    expect(await sh(script)).toMatchObject({ ok: false, ...expected });
  });

  test.for([
    ['procguard-absent', [], {}, 'ENOENT', /procguard-absent/],
    ['echo hi', [], {}, 'ENOENT', /shell: true/],
    ['true', [], { cwd: 'absent-directory' }, 'ENOENT', /"absent-directory"/],
    ['true', ['x'.repeat(2 ** 20)], {}, 'E2BIG', /E2BIG/],
  ])('a failure to spawn %s is never a timeout', async ([file, args, options, code, reason]) => {
    const result = await start(file, args, { ...options, timeout: 0.01 });
    expect(result).toMatchObject({
      ok: false,
      outcome: 'spawn-failed',
      exitCode: null,
      error: { code, path: file },
    });
    expect(result.reason).toMatch(reason);
  });

  test('a timeout stops the tree', async () => {
    const result = await start('sleep', ['60'], { timeout: 30, killSignal: 'SIGHUP' });
    expect(result).toMatchObject({
      ok: false,
      outcome: 'timeout',
      signal: 'SIGHUP',
      reason: 'sleep timed out after 30 ms',
    });
  });

  test('an abort escalates, and returns what was written until the end', async () => {
    const script = 'trap "" TERM; sleep 60 & echo $!; wait';
    const result = await sh(script, { ...abortingAfter(/\n/), gracePeriod: 50 });
    expect(result).toMatchObject({
      outcome: 'aborted',
      signal: 'SIGKILL',
      reason: 'sh was aborted: enough now',
      cleanup: { forced: true },
    });
    expect(isAlive(Number(result.stdout))).toBe(false);

    const polite = await sh('trap "echo bye; exit 0" TERM; echo hi; while :; do :; done', {
      ...abortingAfter(/hi/),
      gracePeriod: 30_000,
    });
    expect(polite).toMatchObject({
      ok: false,
      outcome: 'aborted',
      exitCode: 0,
      stdout: 'hi\nbye\n',
    });
  });

  test('nothing starts after an abort', async () => {
    const result = await start('procguard-absent', [], { signal: AbortSignal.abort() });
    expect(result).toMatchObject({ outcome: 'aborted', exitCode: null, signal: null });
  });

  test('input as text or bytes, read or not', async () => {
    const large = Buffer.alloc(3 * 2 ** 20, 'abc');
    expect((await start('cat', [], { input: 'é' })).stdout).toBe('é');
    expect((await start('cat', [], { input: '' })).ok).toBe(true);
    expect(
      (await start('cat', [], { input: large, encoding: 'buffer' })).stdout.equals(large),
    ).toBe(true);
    expect((await start('true', [], { input: large })).ok).toBe(true);
    expect((await sh('exec <&-; echo closed', { input: large })).stdout).toBe('closed\n');
  });

  test('merged output keeps the order of writing', async () => {
    const result = await sh('for n in $(seq 200); do echo $n; echo $n >&2; done', {
      mergeOutput: true,
    });
    const expected = Array.from({ length: 200 }, (_, index) => `${index + 1}\n`.repeat(2)).join('');
    expect(result).toMatchObject({ stdout: expected, stderr: '' });
  });

  test('onOutput gets everything, in whole characters, whatever is kept', async () => {
    const seen = { stdout: '', stderr: '' };
    const onOutput = (chunk, stream) => {
      seen[stream] += chunk;
    };
    const result = await sh('printf "a\\342"; sleep 0.05; printf "\\202\\254b"; echo e >&2', {
      onOutput,
      maxOutput: 4,
    });
    expect(seen).toEqual({ stdout: 'a€b', stderr: 'e\n' });
    expect(result).toMatchObject({
      stdout: 'a\n[... 3 bytes omitted ...]\nb',
      stderr: 'e\n',
      droppedBytes: 3,
    });
  });

  test('16 MiB of a stream are kept by default', async () => {
    const { stdout, droppedBytes } = await sh(
      `printf head; head -c ${2 ** 24} /dev/zero; printf tail`,
    );
    expect([stdout.slice(0, 4), stdout.slice(-4), stdout.length, droppedBytes]).toEqual([
      'head',
      'tail',
      2 ** 24 + '\n[... 8 bytes omitted ...]\n'.length,
      8,
    ]);
  });

  test('an onOutput that throws ends the tree, and its error comes out', async () => {
    const onOutput = (chunk) => {
      throw new Error(chunk);
    };
    const error = await sh('echo $$; exec sleep 60', { onOutput }).catch((thrown) => thrown);
    expect(isAlive(Number(error.message))).toBe(false);
    expect(Number(error.message)).toBeGreaterThan(1);
  });

  test('check turns a failure into an error that carries the result', async () => {
    expect((await sh('true', { check: true })).ok).toBe(true);
    const error = await sh('echo out; exit 4', { check: true }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ProcguardError);
    expect(error).toMatchObject({
      code: 'ERR_PROCGUARD_COMMAND_FAILED',
      message: 'sh exited with code 4',
      result: { stdout: 'out\n', exitCode: 4 },
    });
  });

  test('a background job that holds stdout is stopped and named', async () => {
    const result = await sh('sleep 60 & echo $!', { timeout: 30_000 });
    expect(result).toMatchObject({
      ok: true,
      cleanup: { stopped: [{ pid: Number(result.stdout) }], survivors: [] },
    });
    expect(isAlive(Number(result.stdout))).toBe(false);
  });

  test('with wait, all that a descendant writes arrives; otherwise it is reported stopped', async () => {
    const script = '(for n in 1 2 3 4; do sleep 0.25; echo $n; done; eval "$AFTER") & echo leader';
    const waited = await sh(script, { leftovers: 'wait' });
    expect(waited).toMatchObject({
      ok: true,
      stdout: 'leader\n1\n2\n3\n4\n',
      cleanup: { stopped: [] },
    });
    const cut = await sh(script, { env: { ...process.env, AFTER: 'sleep 60' } });
    expect(cut.cleanup.stopped).toContainEqual({ pid: expect.any(Number), name: 'sh' });
  });

  test('with wait, the timeout covers the leftovers', async () => {
    const result = await sh('sleep 60 &', { leftovers: 'wait', timeout: 100 });
    expect(result).toMatchObject({ ok: false, outcome: 'timeout', cleanup: { survivors: [] } });
  });

  test('with keep, the rest runs on without SIGPIPE, under a guard', async () => {
    const script = `sh -c 'kill -STOP $$; head -c 9000000 /dev/zero && exec sleep 60' & until grep -q '^State:.T' /proc/$!/status; do :; done; seq 20000`;
    const { stdout, guard, cleanup } = await sh(script, { leftovers: 'keep' });
    expect(stdout.trimEnd().split('\n')).toHaveLength(20_000);
    expect(cleanup.stopped).toEqual([]);
    const [writer] = guard.tree();
    guard.signalTree('SIGCONT');
    await until(() => guard.tree().some(({ pid, name }) => pid === writer.pid && name === 'sleep'));
    expect((await guard.stop()).stopped).toEqual([{ pid: writer.pid, name: 'sleep' }]);
  });

  test('with release, the rest is let go', async () => {
    const result = await sh('sleep 60 & echo $!', { leftovers: 'release' });
    const pid = Number(result.stdout);
    expect([result.ok, result.guard, isAlive(pid)]).toEqual([true, undefined, true]);
    process.kill(pid);
    await untilGone(pid);
  });

  test.for([
    [{ timeout: -1 }, /timeout/],
    [{ idleTimeout: '1' }, /idleTimeout/],
    [{ encoding: 'klingon' }, /encoding/],
    [{ maxOutput: 0.5 }, /maxOutput/],
    [{ truncation: 'join' }, /truncation' must be one of: 'mark', 'fail'/],
    [{ input: 1 }, /input/],
    [{ input: '', stdio: 'inherit' }, /stdio.*input/],
    [{ stdio: ['pipe', 'pipe', 'pipe', 'ipc'] }, /stdio.*spawn\(\)/],
    [{ onOutput: 1 }, /onOutput/],
    [{ leftovers: 'later' }, /leftovers/],
  ])('%o is misuse', async ([options, message]) => {
    await expect(start('true', [], options)).rejects.toThrow(message);
  });
});
