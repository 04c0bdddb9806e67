// A lasting job is a whole job, to whichever host.
import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { reaper } from 'procguard';
import { describe, expect, test } from 'vitest';
import { startScenario } from '../gauntlet/scenario.mjs';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import {
  DIALOGUE,
  folderOf,
  hostWith,
  listed,
  printed,
  scratchLedger,
  sh,
  terminal,
  untilEnded,
} from './helpers.mjs';

describe('across hosts', () => {
  test.for([undefined, terminal])(
    'it goes on after SIGKILL, with %j',
    async (terminal, context) => {
      const { ledger } = scratchLedger(context);
      const { host, pid } = await hostWith(context, ledger, 'job', sh(DIALOGUE, { terminal }));
      host.kill('SIGKILL');
      await until(async () => (await listed(ledger, 'job')).job.leaseLeft > 0);
      const job = await ledger.attach('job');
      expect([job.action, job.pid, job.identity.pid]).toEqual(['attached', pid, pid]);
      expect((await listed(ledger, 'job')).job).toEqual({ state: 'running' });
      expect((await job.waitFor({ prompt: true })).prompt).toEqual({
        pid,
        name: 'sh',
        secret: false,
      });
      expect([job.tree().map((one) => one.pid), (await job.usage()).processes]).toEqual([[pid], 1]);
      const { text, cursor } = job.read(0, { plain: true });
      await job.write('two\n');
      expect(await job.result).toMatchObject({ outcome: 'exited', exitCode: 3, ok: false });
      const rest = job.read(cursor, { plain: true }).text;
      expect([text, rest]).toEqual(['one\n', `${terminal ? 'two\n' : ''}got two\n`]);
    },
  );

  test('an ended job gives the same result to all, with no process left', async (context) => {
    const { ledger } = scratchLedger(context);
    const call = sh('echo é; echo bad >&2; exit 3', { mergeOutput: false, label: 'mine' });
    const first = await (await ledger.startJob('job', ...call)).result;
    expect(first).toMatchObject({ stdout: 'é\n', stderr: 'bad\n' });
    const { keeper, job, status } = await listed(ledger, 'job');
    await untilGone(keeper.identity.pid);
    expect([status, job]).toEqual(['gone', { state: 'ended', exitCode: 3, signal: null }]);
    const again = await ledger.attach('job');
    expect([await again.result, again.label, again.cursor]).toEqual([first, 'mine', 7]);
    await expect(again.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
  });

  test('cursors mean the same to all, after the ring has wrapped too', async (context) => {
    const { ledger } = scratchLedger(context);
    const all = Array.from({ length: 50_000 }, (_, at) => `${at + 1}\n`).join('');
    let streamed = '';
    const onOutput = (text) => {
      streamed += text;
    };
    const first = await ledger.startJob(
      'job',
      ...sh('seq 50000; cat', { maxOutput: 1000, onOutput }),
    );
    await printed(first, '\n50000\n');
    const second = await ledger.attach('job');
    const kept = { text: all.slice(-1000), cursor: all.length, missedBytes: all.length - 1000 };
    expect([streamed === all, first.read(), second.read()]).toEqual([true, kept, kept]);
    await second.write('both\n');
    await Promise.all([first, second].map((job) => printed(job, 'both', all.length)));
    second.endInput();
    expect(await first.result).toEqual(await second.result);
  });

  test('a suspended host holds up neither the job nor another host', async (context) => {
    const { ledger } = scratchLedger(context);
    const scenario = async ({ require, report, dir, owner }) => {
      const job = await require('procguard/ledger').openLedger({ dir, owner }).attach('job');
      report({ isAttached: true });
      const { stdout, droppedBytes } = await job.result;
      const isInOrder = stdout.split('\n').every((line, at) => line === '' || +line === at + 1);
      report({ read: [stdout.length, droppedBytes, isInOrder] });
    };
    const job = await ledger.startJob('job', ...sh('read go; seq 1000000'));
    const host = startScenario(context, { dir: ledger.dir, owner: ledger.owner }, scenario);
    await host.next('isAttached');
    host.kill('SIGSTOP');
    await job.write('\n');
    const { stdout } = await job.result;
    host.kill('SIGCONT');
    expect(await host.next('read')).toEqual([stdout.length, 0, true]);
  });

  test('its ports are found, and a large input arrives whole', async (context) => {
    const { ledger } = scratchLedger(context);
    const script = `net.createServer().listen(0, '127.0.0.1').unref();
      require('stream/consumers').buffer(process.stdin).then(({ length }) => console.log(length))`;
    const job = await ledger.startJob('job', process.execPath, ['-e', script]);
    expect((await job.waitFor({ port: true })).port).toBe((await job.ports())[0].port);
    await job.write(Buffer.alloc(10_000_000));
    job.endInput();
    expect((await job.result).stdout).toBe('10000000\n');
  });
});

describe('on a terminal', () => {
  const bash = (script) => [
    'bash',
    ['-c', `stty -echo -icanon; ${script}`],
    { terminal, lease: FOREVER },
  ];
  const ASK = String.raw`printf '\e[6n'; read -rd R; echo "<$((++count))>"`;

  test('a query is answered once, however many attach, and whenever', async (context) => {
    const { ledger } = scratchLedger(context);
    const call = bash(`${ASK}; read -rd .; ${ASK}; read -rd .; printf '[%q]' "$REPLY"`);
    const first = await ledger.startJob('job', ...call);
    await printed(first, '<1>');
    const others = await Promise.all([1, 2].map(() => ledger.attach('job')));
    await first.write('.');
    await Promise.all([first, ...others].map((job) => printed(job, '<2>')));
    await first.write('only.');
    expect((await first.result).stdout).toMatch(/\[only\]$/);
  });

  test('a query that still waits is answered by the next host', async (context) => {
    const { ledger, scratch } = scratchLedger(context);
    const [go, asked] = ['go', 'asked'].map((name) => join(scratch, name));
    const script = String.raw`until [ -e ${go} ]; do sleep 0.01; done; printf '\e[6n'; : >${asked}
      read -rd R; echo answered`;
    (await ledger.startJob('job', ...bash(script))).detach();
    writeFileSync(go, '');
    await until(() => existsSync(asked));
    expect((await (await ledger.attach('job')).result).stdout).toMatch(/answered/);
  });

  test('a host that attaches has the screen as it is, and follows resizes', async (context) => {
    const { ledger } = scratchLedger(context);
    const script = String.raw`printf '\e[?1049h\e[99;99Hx\e[H'; read -n1; stty size; read -n1`;
    const first = await ledger.startJob('job', ...bash(script));
    await printed(first, 'x');
    first.resize(100, 30);
    await first.write('.');
    await printed(first, '30 100');
    const second = await ledger.attach('job');
    expect(await second.screen()).toEqual(await first.screen());
    expect((await second.screen()).lines[23]).toHaveLength(80);
    second.resize(50, 10);
    await until(async () => (await first.screen()).lines.length === 10);
  });
});

describe('the lease', () => {
  test('runs only while no host is attached, and then ends the whole tree', async (context) => {
    const { ledger } = scratchLedger(context);
    const call = sh('setsid sleep 600 & echo "$! "', { lease: 0 });
    const first = await ledger.startJob('job', ...call);
    const daemon = Number(await printed(first, /\d+ /));
    const second = await ledger.attach('job');
    first.detach();
    expect(await second.waitFor({ timeout: 200 })).toEqual({ met: 'timeout' });
    expect(isAlive(daemon)).toBe(true);
    second.detach();
    await untilEnded(ledger, 'job');
    const result = await (await ledger.attach('job')).result;
    expect(result).toMatchObject({ ok: false, outcome: 'aborted' });
    expect([result.reason, isAlive(daemon)]).toEqual([expect.stringMatching(/lease/), false]);
  });

  test.for([
    ['a timeout', { timeout: ONCE_READY }, 'sleep 600', /timed out/],
    ['a cap', { resources: { processes: 5 } }, 'for i in $(seq 9); do sleep 600 & done', /cap/],
  ])('%s holds with nobody attached', async ([, options, script, reason], context) => {
    const { ledger } = scratchLedger(context);
    (await ledger.startJob('job', ...sh(`sleep 0.2; ${script}`, options))).detach();
    await untilEnded(ledger, 'job');
    expect((await (await ledger.attach('job')).result).reason).toMatch(reason);
  });

  test('a timeout that one host moves is told to the next', async (context) => {
    const { ledger } = scratchLedger(context);
    const job = await ledger.startJob('job', ...sh('sleep 600'));
    job.setTimeout(50);
    job.detach();
    await untilEnded(ledger, 'job');
    expect((await (await ledger.attach('job')).result).reason).toMatch(/50 ms after its timeout/);
  });

  test.for([
    ['detach()', (job) => job.detach()],
    ['disposal', (job) => job[Symbol.dispose]()],
    ['asynchronous disposal', (job) => job[Symbol.asyncDispose]()],
    ['reaper.stopAll()', () => reaper.stopAll()],
    ['reaper.killAll()', () => reaper.killAll()],
  ])('%s only detaches, and stop() still ends it', async ([, letGo], context) => {
    const { ledger } = scratchLedger(context);
    const job = await ledger.startJob('job', ...sh('exec sleep 600'));
    const waiting = job.waitFor({ exit: true });
    await letGo(job);
    expect(await waiting).toEqual({ met: 'ended' });
    await until(async () => (await listed(ledger, 'job')).job.leaseLeft > 0);
    await expect(job.write('x')).rejects.toMatchObject({ code: 'EPIPE' });
    expect((await job.stop()).stopped).toMatchObject([{ pid: job.pid }]);
    expect(await job.result).toMatchObject({ outcome: 'aborted', signal: 'SIGTERM' });
  });

  test('release() lifts it', async (context) => {
    const { ledger } = scratchLedger(context);
    (await ledger.startJob('job', ...sh('sleep 0.3; echo done', { lease: 0 }))).release();
    await untilEnded(ledger, 'job');
    expect(await (await ledger.attach('job')).result).toMatchObject({ ok: true, stdout: 'done\n' });
  });

  test('release() lifts it after a detach too', async (context) => {
    const { ledger } = scratchLedger(context);
    const job = await ledger.startJob('job', ...sh('sleep 600'));
    job.detach();
    job.release();
    await until(async () => (await listed(ledger, 'job')).job.leaseLeft === Infinity);
  });

  test('a job that it ends is not listed as a success', async (context) => {
    const { ledger } = scratchLedger(context);
    const script = 'sleep 600 & trap "exit 0" TERM; echo ready; wait';
    const job = await ledger.startJob('job', ...sh(script, { lease: 0 }));
    await job.waitFor({ output: 'ready' });
    job.detach();
    await untilEnded(ledger, 'job');
    const state = { state: 'ended', exitCode: 0, signal: null, stopped: true };
    expect((await listed(ledger, 'job')).job).toEqual(state);
  });

  test('one with no end is listed so', async (context) => {
    const { ledger } = scratchLedger(context);
    (await ledger.startJob('job', ...sh('sleep 600', { lease: Infinity }))).detach();
    await until(async () => (await listed(ledger, 'job')).job.leaseLeft === Infinity);
  });

  test.for([false, true])('a job holds its host open (detached: %s)', async (detaches, context) => {
    const { ledger } = scratchLedger(context);
    const scenario = async ({ require, report, dir, owner, call, detaches }) => {
      const job = await require('procguard/ledger')
        .openLedger({ dir, owner })
        .startJob('job', ...call);
      job.result.then(({ ok }) => report({ ok }));
      if (detaches) job.detach();
    };
    const call = sh(`sleep ${detaches ? 600 : 0.3}`);
    const host = startScenario(
      context,
      { dir: ledger.dir, owner: ledger.owner, call, detaches },
      scenario,
    );
    if (!detaches) expect(await host.next('ok')).toBe(true);
    expect(await host.status).toEqual({ code: 0, signal: null });
    expect((await listed(ledger, 'job')).job.state).toBe(detaches ? 'running' : 'ended');
  });
});

describe('a name', () => {
  test('is started once, refuses another command, and starts afresh after its end', async (context) => {
    const { ledger, scratch } = scratchLedger(context);
    expect(await ledger.attach('job')).toBeUndefined();
    const jobs = await Promise.all([1, 2, 3].map(() => ledger.startJob('job', ...sh(DIALOGUE))));
    expect(jobs.map(({ action }) => action).sort()).toEqual(['attached', 'attached', 'started']);
    for (const other of [sh('true'), sh(DIALOGUE, { cwd: scratch })]) {
      await expect(ledger.startJob('job', ...other)).rejects.toThrow(/running another command/);
    }
    await jobs[0].stop();
    const next = await ledger.startJob('job', ...sh('pwd', { cwd: scratch }));
    expect([next.action, (await next.result).stdout]).toEqual([
      'started',
      `${realpathSync(scratch)}\n`,
    ]);
    expect(readdirSync(join(ledger.dir, 'keepers'))).toHaveLength(1);
  });

  test('of a command that cannot start is not recorded', async (context) => {
    const { ledger } = scratchLedger(context);
    const result = await (await ledger.startJob('job', 'no-such-command')).result;
    expect(result).toMatchObject({ outcome: 'spawn-failed', error: { code: 'ENOENT' } });
    expect([await ledger.list(), readdirSync(join(ledger.dir, 'keepers'))]).toEqual([[], []]);
  });

  test('is covered by list, stop, remove and prune', async (context) => {
    const { ledger } = scratchLedger(context);
    const running = await ledger.startJob('a', ...sh('exec sleep 600', { tags: { kind: 'dev' } }));
    for (const name of ['b', 'c', 'd']) await (await ledger.startJob(name, 'true')).result;
    expect(await listed(ledger, 'a')).toMatchObject({ status: 'same', tags: { kind: 'dev' } });
    expect(existsSync(join(ledger.dir, 'records'))).toBe(false);
    const yesterday = Date.now() / 1000 - 25 * 3600;
    for (const name of ['a', 'b']) {
      const folder = await folderOf(ledger, name);
      for (const file of readdirSync(folder)) utimesSync(join(folder, file), yesterday, yesterday);
    }
    expect(await ledger.prune()).toMatchObject({
      dropped: [{ name: 'b' }],
      stopped: [],
      failures: [],
    });
    expect(await ledger.remove('c')).toBe(true);
    expect((await ledger.stop('a')).stopped).toMatchObject([{ pid: running.pid }]);
    expect((await running.result).outcome).toBe('aborted');
    expect((await ledger.list()).map(({ name }) => name)).toEqual(['d']);
    expect(readdirSync(join(ledger.dir, 'keepers'))).toHaveLength(1);
  });
});

test('the keeper writes the log, with nobody attached', async (context) => {
  const { ledger, scratch } = scratchLedger(context);
  const log = join(scratch, 'log');
  (
    await ledger.startJob('job', ...sh('echo one; sleep 0.2; echo two', { log, maxOutput: 0 }))
  ).detach();
  await untilEnded(ledger, 'job');
  expect(readFileSync(log, 'utf8')).toBe('one\ntwo\n');
});

test.for([
  [{ lease: -1 }, /options\.lease/],
  [{ lease: '1' }, /options\.lease/],
  [{ tags: { a: 1 } }, /options\.tags/],
  [{ input: 'x' }, /options\.input/],
  [{ stdio: 'inherit' }, /options\.stdio.*tie a lasting job/],
  [{ terminal: 'inherit' }, /options\.terminal/],
  [{ containment: 'group' }, /options\.containment/],
  [{ log: '/dev/zero' }, /regular file/],
  [{ signal: AbortSignal.abort(new Error('never mind')) }, /never mind/],
])('%o is refused, and nothing starts', async ([options, message], context) => {
  const { ledger } = scratchLedger(context);
  await expect(ledger.startJob('job', 'true', options)).rejects.toThrow(message);
  expect([await ledger.list(), existsSync(join(ledger.dir, 'keepers'))]).toEqual([[], false]);
});

test('recording a daemon again keeps what ensure recorded', async (context) => {
  const { ledger } = scratchLedger(context);
  await ledger.ensure('daemon', { file: 'sleep', args: ['600'] });
  const { cwd, log, keeper, identity } = await listed(ledger, 'daemon');
  expect([cwd, log, keeper]).not.toContain(undefined);
  const tags = { role: 'web' };
  await ledger.record('daemon', identity, { tags });
  expect(await listed(ledger, 'daemon')).toMatchObject({ cwd, log, keeper, tags });
});
