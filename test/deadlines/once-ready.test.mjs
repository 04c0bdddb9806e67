// Limits that have to outlast the command's start. The tests wait side by side, so those that block
// have a host of their own.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { exec, probe, spawn } from 'procguard';
import { describe, expect, test, vi } from 'vitest';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { product, sample } from '../helpers/tiers.mjs';
import { elsewhere } from '../identity/scenario.mjs';
import { jobFor, sh } from '../job/helpers.mjs';

vi.setConfig({ maxConcurrency: 20 });

const LEAVES_ONE = 'sleep 600 & echo $!';

describe.for(sample(product(['run', 'runSync'], ['tree', 'group'])))(
  '%s, %s',
  { concurrent: true },
  ([name, containment]) => {
    const resultOf = (script, options) =>
      elsewhere(({ input: [name, ...call], ...api }) => api[name](...call), {
        input: [name, ...sh(script), { containment, ...options }],
      });

    test('silence ends a command, and its output so far is kept', async () => {
      expect(
        await resultOf('echo prompt; exec sleep 60', { idleTimeout: ONCE_READY }),
      ).toMatchObject({
        outcome: 'idle-timeout',
        stdout: 'prompt\n',
        reason: `sh wrote nothing for ${ONCE_READY} ms`,
      });
    });

    test('endless output is not idle, is capped, and still times out', async () => {
      // Only the end is a flood, which spares the other tests.
      const trickle = `for _ in $(seq ${ONCE_READY / 1000}); do echo y; sleep 1; done`;
      const options = { idleTimeout: ONCE_READY, timeout: ONCE_READY + 500, maxOutput: 8 };
      const result = await resultOf(`yes | head -n 50000; ${trickle}; exec yes`, options);
      expect(result).toMatchObject({
        outcome: 'timeout',
        stdout: expect.stringMatching(/^[y\n]{4}\n\[\.\.\. \d+ bytes omitted \.\.\.]\n[y\n]{4}$/),
      });
      expect(result.droppedBytes).toBeGreaterThan(2 ** 16);
    });
  },
);

describe.concurrent('while the event loop is blocked', () => {
  const limit = ONCE_READY;

  test('the command starts, and its timeout holds', async (context) => {
    const scenario = async ({ run, fs, isAlive, blockUntil, input: { file, limit } }) => {
      const script = 'echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 60';
      const running = run('sh', ['-c', script, file], { timeout: limit });
      blockUntil(() => fs.existsSync(file));
      blockUntil(() => !isAlive(Number(fs.readFileSync(file, 'utf8'))));
      return (await running).outcome;
    };
    const file = join(scratchDirectory(context), 'pid');
    expect(await elsewhere(scenario, { input: { file, limit } })).toBe('timeout');
  });

  test.for(['tree', 'group'])(
    'the timeouts of spawn and exec hold, for a %s',
    async (containment) => {
      const scenario = async ({ spawn, execFile, isAlive, blockUntil, input: options }) => {
        const child = spawn('sleep', ['600'], options);
        let other;
        const failure = new Promise(
          (resolve) => (other = execFile('sleep', ['600'], options, resolve)),
        );
        blockUntil(() => !isAlive(child.pid) && !isAlive(other.pid));
        const { killed, signal } = await failure;
        return [(await child.exited).signal, child.killed, signal, killed];
      };
      const input = { containment, timeout: 100, killSignal: 'SIGINT' };
      expect(await elsewhere(scenario, { input })).toEqual(['SIGINT', true, 'SIGINT', true]);
    },
  );

  test('what exec finished in time is not late, and its daemon stays', async () => {
    const scenario = async ({ exec, isAlive, block, input: timeout }) => {
      const done = new Promise((resolve) =>
        exec('sleep 600 > /dev/null 2>&1 & echo $!', { timeout }, (...result) => resolve(result)),
      );
      block(timeout * 1.2);
      const [error, stdout] = await done;
      await new Promise((resolve) => setTimeout(resolve, 300));
      return [error, isAlive(Number(stdout))];
    };
    expect(await elsewhere(scenario, { input: limit })).toEqual([null, true]);
  });

  test.for(['tree', 'group'])(
    'a %s that is blocked on output does not time out',
    async (containment) => {
      const scenario = async ({ run, block, input: options }) => {
        const running = run('head', ['-c', '9000000', '/dev/zero'], options);
        block(options.timeout * 1.2);
        return (await running).outcome;
      };
      expect(await elsewhere(scenario, { input: { containment, timeout: limit } })).toBe('exited');
    },
  );

  test('no command looks idle or late', async () => {
    const scenario = async ({ run, block, input: limit }) => {
      const waitingForUs = run('head', ['-c', '9000000', '/dev/zero'], { idleTimeout: limit });
      const finished = run('true', [], { timeout: limit });
      block(limit * 1.4);
      return [(await waitingForUs).stdout.length, (await finished).outcome];
    };
    expect(await elsewhere(scenario, { input: limit })).toEqual([9_000_000, 'exited']);
  });

  test('a command whose input is held up is not idle', async () => {
    const scenario = async ({ run, block, input: limit }) => {
      const { Readable } = process.getBuiltinModule('node:stream');
      const input = Readable.from(Array(200).fill(Buffer.alloc(65_536)));
      const running = run('cat', [], { input, idleTimeout: limit, maxOutput: 0 });
      await running.started;
      block(limit * 1.4);
      return running;
    };
    const result = await elsewhere(scenario, { input: limit });
    expect(result).toMatchObject({ ok: true, droppedBytes: 200 * 65_536 });
  });
});

describe.concurrent('a timeout ends', () => {
  const timeout = ONCE_READY;

  test.for(['tree', 'group'])("the leftovers of spawn's %s", async (containment) => {
    const child = spawn(...sh(LEAVES_ONE), { containment, timeout });
    const [[line]] = await Promise.all([once(child.stdout, 'data'), child.exited]);
    const pid = Number(line);
    expect((await child.ended).stopped).toContainEqual({ pid, name: expect.any(String) });
    expect(isAlive(pid)).toBe(false);
  });

  test.for(['tree', 'group'])('a %s whose reader is merely slow', async (containment) => {
    const scenario = async ({ run, block, input: containment }) =>
      (await run('yes', { containment, timeout: 500, maxOutput: 0, onOutput: () => block(20) }))
        .outcome;
    expect(await elsewhere(scenario, { input: containment })).toBe('timeout');
  });

  test("a leftover that holds exec's output", async () => {
    const [, stdout] = await new Promise((resolve) =>
      exec(LEAVES_ONE, { timeout }, (...all) => resolve(all)),
    );
    expect(Number(stdout)).toBeGreaterThan(1);
    await untilGone(Number(stdout));
  });

  test('the leader of a tree that was released', async () => {
    const child = spawn('sleep', ['600'], { timeout: 500 });
    child.release();
    expect([await child.exited, child.killed]).toEqual([{ code: null, signal: 'SIGTERM' }, true]);
  });

  test("a leftover that holds spawnSync's output", async () => {
    const scenario = ({ spawnSync, isAlive, input }) => {
      const { error, stdout } = spawnSync(...input);
      return [error.code, Number(stdout) > 1, isAlive(Number(stdout))];
    };
    const input = [...sh(LEAVES_ONE), { timeout }];
    expect(await elsewhere(scenario, { input })).toEqual(['ETIMEDOUT', true, false]);
  });

  test("a job's leftovers", async (context) => {
    const { stdout, cleanup } = await jobFor(context, sh(LEAVES_ONE), { timeout }).result;
    expect(cleanup.stopped).toMatchObject([{ pid: Number(stdout) }]);
  });

  test("a probe's tree that ignores SIGTERM and hides", async (context) => {
    const file = join(scratchDirectory(context), 'pids');
    const script = 'trap "" TERM; setsid sleep 600 & echo $$ $! > "$0"; wait';
    const options = { parse: String, timeout, gracePeriod: FOREVER };
    const result = await probe('sh', ['-c', script, file], options);
    expect(result).toEqual({ ok: false, reason: `sh timed out after ${timeout} ms` });
    expect(readFileSync(file, 'utf8').split(' ').map(Number).map(isAlive)).toEqual([false, false]);
  });
});
