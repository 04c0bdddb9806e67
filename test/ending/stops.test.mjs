// With no options, a stop waits for a shutdown that is getting somewhere, and for no other.
import { execFileSync, spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { guard, identify, run, spawn, startJob, stopProcess, wrap } from 'procguard';
import { describe, expect, test, vi } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { startHost } from '../helpers/hosts.mjs';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { killAfterTest, until, untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { isFullRun } from '../helpers/tiers.mjs';
import { bash } from './faces.mjs';
import { needStorage, server } from './server.mjs';

vi.setConfig({ maxConcurrency: 8 });

const ofSpawn = (end, containment) => async (subject, options) => {
  const child = spawn(...subject.command, { cwd: subject.cwd, containment, ...options });
  await subject.ready();
  end(child);
};

const ofHost = (call) => async (subject, options, context) => {
  const input = JSON.stringify([...subject.command, { cwd: subject.cwd, ...options }]);
  const host = startHost(context, `require('procguard').${call}(...${input})`);
  await subject.ready();
  process.kill(host.pid, 'SIGKILL');
};

const ofUnguarded = (stop) => async (subject, options) => {
  plainSpawn(...subject.command, { cwd: subject.cwd, stdio: 'ignore' });
  return stop(await subject.ready(), options);
};

const kill = ofSpawn((child) => child.kill());
const stop = ofSpawn((child) => child.stop());
const stopGroup = ofSpawn((child) => child.stop(), 'group');
const ENDINGS = {
  'kill()': kill,
  'stop()': stop,
  'stop() of a group': stopGroup,
  "the host's death": ofHost('spawn'),
  stopProcess: ofUnguarded(({ pid }) => stopProcess(identify(pid))),
  'procguard stop --port': ofUnguarded(({ port }) =>
    run(process.execPath, [join(packageRoot, 'dist/cli.js'), 'stop', '--port', String(port)]),
  ),
};

describe.concurrent('a member that is saving', () => {
  test.for(Object.entries(ENDINGS))('finishes under %s', async ([, end], context) => {
    const subject = server(context, 'save');
    needStorage(context, subject);
    await end(subject, {}, context);
    expect(await subject.outcome()).toBe('save');
  });

  test('is killed at a grace period that was given', async (context) => {
    const subject = server(context, 'save');
    await stop(subject, { gracePeriod: 100 });
    expect(await subject.outcome()).toBe(false);
  });
});

async function redis(context) {
  const { cwd } = server(context);
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const settings = `--bind 127.0.0.1 --port ${port} --unixsocket s --enable-debug-command yes`;
  const ask = (words) => execFileSync('redis-cli', ['-s', 's', ...words.split(' ')], { cwd });
  let pid;
  return {
    cwd,
    command: ['redis-server', [...settings.split(' '), '--save', '3600 1', '--logfile', 'log']],
    async ready() {
      await until(() => existsSync(join(cwd, 's')));
      pid = Number(/process_id:(\d+)/.exec(ask('info server'))[1]);
      killAfterTest(context, pid);
      ask('debug populate 6000000 key 100');
      return { pid, port };
    },
    outcome: () => untilGone(pid).then(() => existsSync(join(cwd, 'dump.rdb'))),
  };
}

test.for(isFullRun ? Object.entries(ENDINGS) : [])(
  'Redis writes its whole dump under %s',
  async ([, end], context) => {
    needProgram(context, 'redis-server', 'redis-cli');
    const subject = await redis(context);
    needStorage(context, subject);
    const ending = await end(subject, {}, context);
    const hasDump = await subject.outcome();
    expect(hasDump, `${ending?.stdout}${readFileSync(join(subject.cwd, 'log'))}`).toBe(true);
  },
);

describe.concurrent('a server that drains for longer than the grace period', () => {
  test.for([
    ['child_process', ofUnguarded(({ pid }) => process.kill(pid))],
    ['kill()', kill],
    ['kill() of a group', ofSpawn((child) => child.kill(), 'group')],
  ])('finishes with its helper under %s', async ([, end], context) => {
    const subject = server(context, 'drain');
    await end(subject);
    expect(await subject.outcome()).toBe('with its helper');
  });
});

// Were the clock to pause, the wait would outlast the test.
describe.concurrent('SIGKILL is not put off', { timeout: 50_000 }, () => {
  test.for(['spin', 'log'])('by a handler that goes on to %s', async (way, context) => {
    const subject = server(context, way);
    await stop(subject);
    expect(await subject.outcome()).toBe(false);
  });

  test('by stop() after kill()', async (context) => {
    const subject = server(context, 'log');
    await ofSpawn((child) => child.kill() && child.stop())(subject);
    expect(await subject.outcome()).toBe(false);
  });

  test.for([
    ['ignores the signal', `trap '' TERM; exec sh -c 'echo; exec sleep 600'`],
    ['is a shell', 'trap : TERM; echo; while :; do sleep 600; done'],
  ])('at kill() of a leader that %s', async ([, script]) => {
    const child = spawn(...bash(script));
    await once(child.stdout, 'data');
    child.kill();
    expect(await child.exited).toEqual({ code: null, signal: 'SIGKILL' });
  });

  test.for([
    ['run', (...call) => run(...call)],
    ['spawn', (...call) => spawn(...call).exited],
  ])('at the timeout of %s', async ([, call], context) => {
    const { command, cwd } = server(context, 'log');
    const { signal } = await call(...command, { cwd, timeout: ONCE_READY });
    expect(signal).toBe('SIGKILL');
  });
});

describe.concurrent('an application gets one SIGTERM', () => {
  test.for([
    ['tini', ['tini', '-s', '--']],
    ['a script that passes it on', bash(`trap 'kill $!; wait $!' TERM; "$@" & wait`).flat()],
  ])('under %s', async ([, [file, ...args]], context) => {
    needProgram(context, file);
    const subject = server(context, 'count');
    subject.command = [file, [...args, ...subject.command.flat()]];
    await stop(subject, { gracePeriod: FOREVER });
    expect(await subject.outcome()).toBe('asked 1');
  });
});

test.concurrent('an application whose handler is spent on a signal from its script gets no other', async (context) => {
  const { cwd } = server(context);
  const application = `process.once('SIGTERM', () => setTimeout(() => process.exit(7), 1500));
    setInterval(() => {}, 1000); setTimeout(console.log, 50)`;
  const script = bash(
    `trap 'kill $!; wait $!; exit $?' TERM; "$@" & wait`,
    process.execPath,
    '-e',
    application,
  );
  const child = spawn(...script, { cwd, gracePeriod: FOREVER });
  await once(child.stdout, 'data');
  await child.stop();
  expect(child.exitCode).toBe(7);
});

describe.concurrent("a script's trap", () => {
  async function stopScript(context, script) {
    const { cwd } = server(context);
    const child = spawn(...bash(script), { cwd, gracePeriod: FOREVER });
    await once(child.stdout, 'data');
    expect(await child.stop()).toMatchObject({ forced: false });
    return readFileSync(join(cwd, 'log'), 'utf8');
  }

  test('has its last line pass through two filters', async (context) => {
    const script = `exec > >(tee log); exec > >(cat); sleep 600 > /dev/null &
      trap 'sleep 0.5; echo bye; exit' TERM; echo up; wait`;
    expect(await stopScript(context, script)).toBe('up\nbye\n');
  });

  test('runs though it waits behind a foreground command', async (context) => {
    const script = `trap 'echo bye > log; exit' TERM; sh -c 'echo; exec sleep 600'`;
    expect(await stopScript(context, script)).toBe('bye\n');
  });

  test('is not cut short in what it starts itself', async (context) => {
    const script = `trap 'sleep 1.5 && echo bye > log; exit' TERM; echo; read`;
    expect(await stopScript(context, script)).toBe('bye\n');
  });
});

describe.concurrent('once the host is killed, a child that prints 2 MB as it shuts down', () => {
  test.for(['run', 'startJob', 'spawn'])('finishes under %s', async (call, context) => {
    const subject = server(context, 'print');
    await ofHost(call)(subject, { gracePeriod: FOREVER }, context);
    expect(await subject.outcome()).toBe('print');
  });
});

describe.concurrent('killSignal, given at the start, is the polite signal of', () => {
  const ofWrap = async (subject, options) => {
    const { command, args } = wrap(...subject.command, options);
    const wrapper = plainSpawn(command, args, { cwd: subject.cwd });
    await subject.ready();
    wrapper.kill('SIGKILL');
  };
  const ofJob = async (subject, options) => {
    const job = startJob(...subject.command, { cwd: subject.cwd, ...options });
    await subject.ready();
    await job.stop();
  };

  test.for(
    Object.entries({
      'stop()': stop,
      'stop() of a group': stopGroup,
      'stop() of a job': ofJob,
      'stop() of guard()': ofUnguarded(({ pid }, options) => guard(pid, options).stop()),
      disposal: ofSpawn((child) => child[Symbol.dispose]()),
      "the host's death": ofHost('spawn'),
      'the death of a wrapper': ofWrap,
    }),
  )('%s', async ([, end], context) => {
    const subject = server(context, 'name');
    await end(subject, { killSignal: 'SIGINT', gracePeriod: FOREVER }, context);
    expect(await subject.outcome()).toBe('SIGINT');
  });

  test('the stop of leftovers', async (context) => {
    const subject = server(context, 'name');
    const script = bash(
      '"$@" & until [ -e ready ]; do sleep 0.02; done',
      ...subject.command.flat(),
    );
    await run(...script, { cwd: subject.cwd, killSignal: 'SIGINT', gracePeriod: FOREVER });
    expect(readFileSync(join(subject.cwd, 'done'), 'utf8')).toBe('SIGINT');
  });

  test('no stop that names its own, nor of kill(), as under Node', async (context) => {
    for (const end of [kill, ofSpawn((child) => child.stop({ killSignal: 'SIGTERM' }))]) {
      const subject = server(context, 'name');
      await end(subject, { killSignal: 'SIGINT', gracePeriod: FOREVER });
      expect(await subject.outcome()).toBe('SIGTERM');
    }
  });
});
