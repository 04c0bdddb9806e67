import { execFileSync } from 'node:child_process';
import { readdirSync, readlinkSync } from 'node:fs';
import { run, runSync } from 'procguard';
import { describe, expect, test } from 'vitest';
import { commandLineOf, stateOf } from '../gauntlet/inspect.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive, until } from '../helpers/processes.mjs';
import { ask, BASH, bashEnv, jobFor, needLinux, node, printed, sh, terminal } from './helpers.mjs';

function terminalsOf(pid) {
  return readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`).match(/^\/dev\/pt.*/) ?? [];
    } catch {
      return [];
    }
  });
}

describe.for(Object.entries({ run, runSync }))('%s', ([, start]) => {
  test('has one terminal of that size as 0, 1, 2 and /dev/tty', async () => {
    const script = 'stty size; test -t 1 -a -t 2 && echo both >&2; echo named > /dev/tty; exit 3';
    expect(await start(...sh(script), { terminal: { columns: 132, rows: 43 } })).toMatchObject({
      exitCode: 3,
      stdout: '43 132\r\nboth\r\nnamed\r\n',
      stderr: '',
    });
  });

  test('types its input, and every reader after that meets the end', async () => {
    const result = await start(...sh('wc -c; cat; read x || echo end'), {
      terminal,
      input: 'a\nbc',
      timeout: 50_000,
    });
    expect(result.stdout).toMatch(/^a\r\nbc *4\r\nend\r\n$/);
  });

  test('ends the input of a line editor too', async () => {
    const result = await start(...BASH, {
      terminal,
      env: bashEnv,
      input: 'echo $((6 * 7))\n',
      timeout: 50_000,
    });
    expect(result).toMatchObject({ ok: true, stdout: expect.stringContaining('42') });
  });

  test('loses no byte at the exit', async () => {
    for (const size of [1, 4095, 4097, 70_000, 3_000_000]) {
      const { stdout } = await start('head', ['-c', String(size), '/dev/zero'], { terminal });
      expect(stdout.length).toBe(size);
    }
  });

  test('reports a missing program, and a timeout', async () => {
    expect((await start('no-such-program', [], { terminal })).error.code).toBe('ENOENT');
    expect((await start('sleep', ['600'], { terminal, timeout: 50 })).outcome).toBe('timeout');
  });
});

describe.for(['tree', 'group'])("with containment '%s'", (containment) => {
  const options = { terminal, containment, gracePeriod: FOREVER };

  test('the command is the pid and the foreground, in the session of its keeper if it has one', async (context) => {
    needLinux(context, 'only Linux has /proc');
    const job = jobFor(context, sh('cut -d " " -f 1,4,5,6,8 /proc/$$/stat'), options);
    const ids = (await job.result).stdout.trim().split(/ +/).map(Number);
    const [pid, parent, group, session, foreground] = ids;
    expect([pid, group, foreground]).toEqual(Array(3).fill(job.pid));
    expect(session).toBe(containment === 'tree' ? parent : pid);
  });

  test('Ctrl-C interrupts it', async (context) => {
    const job = jobFor(context, ['sleep', ['600']], options);
    await job.write('\x03');
    expect(await job.result).toMatchObject({ outcome: 'signaled', signal: 'SIGINT' });
  });

  test.for([{}, { stopOrder: 'together' }, { killSignal: 'SIGINT' }])(
    'a stop with %j ends an interactive shell and its jobs politely',
    async (how, context) => {
      const job = jobFor(context, BASH, { ...options, env: bashEnv });
      const pid = Number(await ask(job, 'sleep 600 & echo "<$!>"\r', /(?<=<)\d+(?=>)/));
      // Until its exec the job has the handlers of bash, which swallow a signal.
      await until(() => commandLineOf(pid).startsWith('sleep') && stateOf(job.pid) === 'S');
      expect(await job.stop(how)).toMatchObject({ forced: false, survivors: [] });
      expect(await job.exited).toEqual({ code: null, signal: 'SIGHUP' });
      await until(() => !isAlive(pid));
    },
  );

  test.for([{}, { stopOrder: 'together' }, { killSignal: 'SIGINT' }])(
    'a stop with %j does not hang up on a program that is shutting down',
    async (how, context) => {
      const script = `
        const leave = () => setTimeout(() => { console.log('saved'); process.exit(); }, 300);
        process.once('SIGTERM', leave).once('SIGINT', leave).stdin.resume();
        console.log('ready');`;
      const job = jobFor(context, node(script), options);
      await printed(job, 'ready');
      await job.stop(how);
      expect(await job.result).toMatchObject({ exitCode: 0, stdout: 'ready\r\nsaved\r\n' });
    },
  );
});

test("SIGINT goes to a shell's jobs, and not to it", async (context) => {
  const job = jobFor(context, BASH, { terminal, gracePeriod: FOREVER, env: bashEnv });
  const task = `sh -c 'trap "echo job-$?; exit" INT; echo up-$?; while :; do sleep 0.02; done'`;
  await ask(job, `trap 'echo shell-$?' INT; trap '' HUP; ${task} &\r`, 'up-0');
  const stopped = job.stop({ killSignal: 'SIGINT' });
  await printed(job, 'job-0');
  await job.write('exit\r');
  await stopped;
  expect((await job.result).stdout).not.toMatch(/shell-\d/);
});

test('a stop does not hang up on a script whose trap is at work', async (context) => {
  const script = 'trap "sleep 0.3; echo saved; exit" TERM; echo ready; while :; do read -t 1; done';
  const job = jobFor(context, ['bash', ['-c', script]], { terminal, gracePeriod: FOREVER });
  await printed(job, 'ready');
  await job.stop();
  expect((await job.result).stdout).toBe('ready\r\nsaved\r\n');
});

test('a program sees colour, and each resize', async (context) => {
  const script = `
    process.stdout.on('resize', () => console.log(process.stdout.getWindowSize().join('x')));
    console.log(1);
    process.stdin.resume();`;
  const job = jobFor(context, node(script), { terminal, env: { TERM: 'xterm-256color' } });
  await printed(job, '\x1b[33m1');
  job.resize(100, 30);
  await printed(job, '100x30');
  expect(() => job.resize(0, 30)).toThrow(RangeError);
  await job.stop();
  job.resize(90, 30);
});

test('what the command leaves stays guarded, and is still heard', async (context) => {
  const script =
    '(while kill -0 $$ 2> /dev/null; do sleep 0.02; done; echo late; exec sleep 600) &';
  const job = jobFor(context, sh(script), { terminal });
  await Promise.all([job.exited, printed(job, 'late')]);
  expect((await job.stop()).stopped).toHaveLength(1);
});

test('no other child gets the terminal, and the host keeps nothing of it', async (context) => {
  needLinux(context, "only Linux lists a process's descriptors");
  const before = terminalsOf(process.pid);
  const [first, second] = [1, 2].map(() => jobFor(context, ['cat'], { terminal }));
  expect(terminalsOf(process.pid).length).toBeGreaterThan(before.length);
  const list = sh('ls -l /proc/$$/fd');
  const others = [(await run(...list)).stdout, execFileSync(...list, { encoding: 'utf8' })];
  expect(others).toEqual(Array(2).fill(expect.not.stringContaining('/dev/pt')));
  const own = readlinkSync(`/proc/${second.pid}/fd/0`);
  expect(terminalsOf(second.pid)).toEqual([own, own, own]);

  await Promise.all([first.stop(), second.stop(), run('no-such-program', [], { terminal })]);
  await until(() => terminalsOf(process.pid).length === before.length);
});
