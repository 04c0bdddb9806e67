import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { isStopped } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';

vi.setConfig({ maxConcurrency: 20, testTimeout: 120_000 });

const LIMIT = ONCE_READY;
const AWAIT_GO = 'until [ -e go ]; do echo waiting; sleep 0.02; done';
const at = (file) => `until [ -e ${file} ]; do sleep 0.2; done`;

/** Runs a script, whose host is suspended from just before `go` appears until `whileSuspended` ends. */
async function runSuspended(context, script, options, whileSuspended) {
  const cwd = scratchDirectory(context);
  const call = ['sh', ['-c', `${AWAIT_GO}; ${script}`], { cwd, ...options }];
  const host = startScenario(context, { call }, async ({ procguard, call, report }) => {
    const running = procguard.run(...call);
    report({ leader: (await running.started).identity.pid });
    process.kill(process.pid, 'SIGSTOP');
    const { outcome, signal, stdout } = await running;
    report({ result: { outcome, signal, last: stdout.trim().split('\n').at(-1) } });
  });
  const leader = await host.next('leader');
  await until(() => isStopped(host.pid), 'the host is suspended');
  writeFileSync(join(cwd, 'go'), '');
  await whileSuspended({ leader, cwd });
  host.kill('SIGCONT');
  return host.next('result');
}

/** Tries until a thread other than the first is caught in `read`. */
async function suspendInRead(host) {
  const read = { x64: '0 ', arm64: '63 ' }[process.arch];
  const tasks = `/proc/${host.pid}/task`;
  const isInRead = (id) => readFileSync(`${tasks}/${id}/syscall`, 'utf8').startsWith(read);
  for (let tries = 0; tries < 40; tries++) {
    host.kill('SIGCONT');
    await delay(2);
    host.kill('SIGSTOP');
    await until(() => isStopped(host.pid), 'the host is suspended');
    if (readdirSync(tasks).slice(1).some(isInRead)) return;
  }
}

const outlastLimit = (limit = LIMIT) => delay(limit + 300);

describe.for(['tree', 'group'])('a suspended host of a %s', { concurrent: true }, (containment) => {
  test.for(['timeout', 'idleTimeout'])(
    'finds that what ended within its %s is ok',
    async (limit, context) => {
      const result = await runSuspended(
        context,
        'echo done',
        { containment, [limit]: LIMIT },
        async ({ leader }) => {
          await untilGone(leader);
          await outlastLimit();
        },
      );
      expect(result).toEqual({ outcome: 'exited', signal: null, last: 'done' });
    },
  );

  test.for([undefined, { columns: 80, rows: 24 }])(
    'finds that what it blocked has not timed out, with the terminal %j',
    async (terminal, context) => {
      const options = { containment, terminal, timeout: LIMIT };
      const result = await runSuspended(context, 'seq 100000', options, () => outlastLimit());
      expect(result).toEqual({ outcome: 'exited', signal: null, last: '100000' });
    },
  );

  // The flood ends meanwhile, so it does not refill what that read takes.
  test('finds the same if it was suspended in the middle of a read', async (context) => {
    const cwd = scratchDirectory(context);
    const flood = 'until [ -e stop ]; do echo flood; done';
    const script = `${flood} & ${at('stop')}; kill $!; ${at('go')}`;
    const terminal = { columns: 80, rows: 24 };
    const call = ['sh', ['-c', script], { cwd, containment, terminal, timeout: LIMIT }];
    const host = startScenario(context, { call }, async ({ procguard, call, report }) => {
      let chunks = 0;
      const onOutput = () => ++chunks === 20 && report({ flooded: true });
      const { outcome } = await procguard.run(call[0], call[1], { ...call[2], onOutput });
      report({ outcome });
    });
    await host.next('flooded');
    await suspendInRead(host);
    await outlastLimit(LIMIT / 2);
    writeFileSync(join(cwd, 'stop'), '');
    await outlastLimit(LIMIT / 2);
    host.kill('SIGCONT');
    await outlastLimit(0);
    writeFileSync(join(cwd, 'go'), '');
    expect(await host.next('outcome')).toBe('exited');
  });

  test('finds that what kept printing is not idle', async (context) => {
    const script = 'until [ -e enough ]; do echo busy; sleep 0.5; done; sleep 0.3; echo done';
    const result = await runSuspended(
      context,
      script,
      { containment, idleTimeout: LIMIT },
      async ({ cwd }) => {
        await outlastLimit();
        writeFileSync(join(cwd, 'enough'), '');
      },
    );
    expect(result).toEqual({ outcome: 'exited', signal: null, last: 'done' });
  });
});

describe.concurrent('a keeper stops a command while the host is still suspended', () => {
  test.for([
    ['timeout', 'timeout'],
    ['idleTimeout', 'idle-timeout'],
  ])('at its %s', async ([limit, outcome], context) => {
    const script = 'trap "echo polite >term; exit" TERM; sleep 600 & wait';
    const result = await runSuspended(
      context,
      script,
      { [limit]: LIMIT },
      async ({ leader, cwd }) => {
        await untilGone(leader);
        expect(existsSync(join(cwd, 'term')) && readFileSync(join(cwd, 'term'), 'utf8')).toBe(
          'polite\n',
        );
      },
    );
    expect(result).toMatchObject({ outcome });
  });
});

// Each takes three times the limit.
const secondWords = [
  ['as much', 'again'],
  ['less', 'x'],
];

test.concurrent.for(sized([], secondWords))(
  'to print %s in a second suspension is not idle',
  async ([, word], context) => {
    const cwd = scratchDirectory(context);
    const script = `${at('first')}; echo first; ${at('second')}; echo ${word}; ${at('enough')}`;
    // The second word comes halfway through a suspension that outlasts this.
    const idleTimeout = 2 * LIMIT;
    const call = ['sh', ['-c', script], { cwd, idleTimeout }];
    const host = startScenario(context, { call }, async ({ procguard, call, report }) => {
      const suspend = (name) => {
        report({ [name]: true });
        process.kill(process.pid, 'SIGSTOP');
      };
      const onOutput = (text) => String(text).includes('first') && suspend('second');
      const running = procguard.run(call[0], call[1], { ...call[2], onOutput });
      await running.started;
      suspend('first');
      report({ outcome: (await running).outcome });
    });
    for (const name of ['first', 'second']) {
      await host.next(name);
      await until(() => isStopped(host.pid), 'the host is suspended');
      if (name === 'second') await outlastLimit();
      writeFileSync(join(cwd, name), '');
      await outlastLimit();
      if (name === 'second') writeFileSync(join(cwd, 'enough'), '');
      host.kill('SIGCONT');
    }
    expect(await host.next('outcome')).toBe('exited');
  },
);
