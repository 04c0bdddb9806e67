import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { ask, jobFor, node, printed, sh } from './helpers.mjs';

test('output is matched across writes and through colour codes', async (context) => {
  const job = jobFor(context, sh("printf 'Port \\033[1'; read _; printf 'm51\\033[0m73\\n'; cat"));
  const waits = ['Port 5173', /\d{4}\n/gy, '\x1b[0m7'].map((output) => job.waitFor({ output }));
  await printed(job, 'Port');
  await job.write('\n');
  expect(await Promise.all(waits)).toEqual(
    ['Port 5173', '5173\n', '\x1b[0m7'].map((match) => ({ met: 'output', match })),
  );
});

test('old output counts from the cursor that is given', async (context) => {
  const job = jobFor(context, ['cat']);
  await ask(job, 'take 1\n', 'take 1\n');
  const [output, from] = [/take \d/, job.cursor];
  expect(await job.waitFor({ output, timeout: 0 })).toEqual({ met: 'output', match: 'take 1' });
  expect(await job.waitFor({ output, from, timeout: 0 })).toEqual({ met: 'timeout' });
  expect(await ask(job, 'take 2\n', output)).toBe('take 2');
});

test('by default, only output since the last write counts', async (context) => {
  const job = jobFor(context, sh('while read n; do read _; echo "compiled $n"; done'));
  const output = /compiled \d/;
  await job.write('1\n\n');
  expect((await job.waitFor({ output })).match).toBe('compiled 1');
  await job.write('2\n');
  expect(await job.waitFor({ output, timeout: 0 })).toEqual({ met: 'timeout' });
  expect((await job.waitFor({ output, from: 0 })).match).toBe('compiled 1');
  await job.write('\n');
  expect((await job.waitFor({ output })).match).toBe('compiled 2');
});

test('the named groups that took part come as a plain object', async (context) => {
  const job = jobFor(context, sh('echo port 80'));
  const outputs = [/port (?<port>\d+)(?<unit>k)?/, /port (\d+)/, /port 80(?<unit>k)?/];
  const found = { met: 'output', match: 'port 80' };
  expect(await Promise.all(outputs.map((output) => job.waitFor({ output })))).toStrictEqual([
    { ...found, groups: { port: '80' } },
    found,
    found,
  ]);
});

/** Calls `around` in place of each search for `pattern`. */
function interceptSearches(context, pattern, around) {
  const { exec } = RegExp.prototype;
  RegExp.prototype.exec = function (text) {
    if (this.source === pattern.source) around(text);
    return exec.call(this, text);
  };
  context.onTestFinished(() => Object.assign(RegExp.prototype, { exec }) && undefined);
}

test.for(['the backlog', 'new output'])(
  'a pattern that throws on %s rejects its own wait and nothing else',
  async (where, context) => {
    const output = /too deep/;
    interceptSearches(context, output, (text) => {
      if (text.includes('one')) throw new RangeError('Maximum call stack size exceeded');
    });
    const job = jobFor(context, ['cat']);
    if (where === 'the backlog') await ask(job, 'one\n', 'one');
    const failing = expect(job.waitFor({ output, from: 0 })).rejects.toThrow('call stack');
    const other = job.waitFor({ output: 'two' });
    await ask(job, 'one\n', 'one');
    await failing;
    await job.write('one two\n');
    job.endInput();
    expect([(await other).met, (await job.result).ok]).toEqual(['output', true]);
  },
);

test('a large backlog is searched in slices, to its end before the exit counts', async (context) => {
  const output = /^1000000$/m;
  let longest = 0;
  interceptSearches(context, output, (text) => {
    longest = Math.max(longest, text.length);
  });
  const job = jobFor(context, sh('seq 1000000'));
  await job.result;
  expect(await job.waitFor({ output, exit: true })).toEqual({ met: 'output', match: '1000000' });
  expect(longest).toBeLessThan(200_000);
});

test('a timeout waits for no more than one slow search', async (context) => {
  const output = /never/;
  let searches = 0;
  interceptSearches(context, output, () => {
    searches++;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
  });
  const job = jobFor(context, sh('seq 200000; cat'));
  await printed(job, '200000');
  expect(await job.waitFor({ output, timeout: 10 })).toEqual({ met: 'timeout' });
  expect(searches).toBe(1);
});

test('a line in the middle of a flood is seen, although it is not kept', async (context) => {
  const job = jobFor(context, sh('seq 300000; echo ready; seq 300000'), { maxOutput: 10 });
  expect(await job.waitFor({ output: /^ready$/m })).toEqual({ met: 'output', match: 'ready' });
});

test('the last output comes before the exit, and the end answers all that is left', async (context) => {
  const job = jobFor(context, sh('echo done'));
  const waits = [{ output: 'done', exit: true }, { exit: true }, { output: 'never' }, {}];
  const outcomes = async () =>
    (await Promise.all(waits.map((until) => job.waitFor(until)))).map(({ met }) => met);
  expect(await outcomes()).toEqual(['output', 'exit', 'ended', 'ended']);
  expect(await outcomes()).toEqual(['output', 'exit', 'ended', 'ended']);
});

test('a timeout or an abort ends the wait, and not the job', async (context) => {
  const job = jobFor(context, ['cat']);
  const controller = new AbortController();
  const waiting = job.waitFor({ exit: true, signal: controller.signal });
  expect(await job.waitFor({ exit: true, timeout: 20 })).toEqual({ met: 'timeout' });
  controller.abort(new Error('enough'));
  await expect(waiting).rejects.toThrow('enough');
  await expect(job.waitFor({ signal: controller.signal })).rejects.toThrow('enough');
  await ask(job, 'alive\n', 'alive');
});

test('output that waits behind a busy event loop breaks the silence', async (context) => {
  const cwd = scratchDirectory(context);
  const job = jobFor(context, sh('read _; echo word; sleep 0.3; : > said; cat'), { cwd });
  const waiting = job.waitFor({ silence: 100 });
  job.write('\n');
  const pause = new Int32Array(new SharedArrayBuffer(4));
  while (!existsSync(join(cwd, 'said'))) Atomics.wait(pause, 0, 0, 10);
  const freed = performance.now();

  expect(await waiting).toEqual({ met: 'silence' });
  expect(performance.now() - freed).toBeGreaterThan(99);
  expect(job.read().text).toBe('word\n');
});

test("a port is that of a member, even a leftover, and not a stranger's", async (context) => {
  const stranger = createServer().listen(0, '127.0.0.1');
  context.onTestFinished(() => stranger.close() && undefined);
  await once(stranger, 'listening');
  const [file, args] = node(`
    dgram.createSocket('udp4').bind(0, '127.0.0.1', () => console.log('bound'));
    process.stdin.once('data', () => {
      const server = net.createServer().listen(0, '127.0.0.1', () => console.log(server.address().port));
    });`);
  const job = jobFor(context, ['sh', ['-c', 'exec 3<&0; "$@" <&3 &', 'sh', file, ...args]]);
  await Promise.all([job.exited, printed(job, 'bound')]);
  for (const port of [true, stranger.address().port]) {
    expect(await job.waitFor({ port, timeout: 0 })).toEqual({ met: 'timeout' });
  }

  const waiting = job.waitFor({ port: true });
  const port = Number(await ask(job, '\n', /\d+\n/));
  expect(await waiting).toEqual({ met: 'port', port });
  expect(await job.waitFor({ port, timeout: 0 })).toEqual({ met: 'port', port });
});

test.for([
  [{ outptu: 'x' }, /takes only/],
  [{ output: 1 }, /until.output/],
  [{ port: 70_000 }, /until.port/],
  [{ port: '80' }, /until.port.* number or function, or true/],
  [{ url: 'http://localhost' }, /until.url/],
  [{ silence: -1 }, /until.silence/],
  [{ timeout: '1' }, /until.timeout/],
  [{ exit: 'yes' }, /until.exit/],
  [{ from: 5 }, /until.from/],
  [null, /until/],
])('%j is refused', async ([until, message], context) => {
  await expect(jobFor(context, ['cat']).waitFor(until)).rejects.toThrow(message);
});
