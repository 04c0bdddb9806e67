// The keeper leads the session of a terminal, and the command is its foreground.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, runSync } from 'procguard';
import { describe, expect, test } from 'vitest';
import { hasTakenItsSignals, isStopped, nameOf, parentOf, stateOf } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { addonAlone } from '../helpers/binaries.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { isAlive, killAfterTest, until, untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { ask, BASH, bashEnv, jobFor, PROMPT, printed, sh, terminal } from './helpers.mjs';

// Unlike `read`, it cannot miss a signal that comes just before it blocks.
const IDLES = 'while :; do sleep 0.02; done';

const pidIn = async (job) => Number(await printed(job, /(?<=<)\d+(?=>)/));
const untilSleeps = (pid) => until(() => nameOf(pid) === 'sleep');

/** Once a hang-up would have been sent: it has neither killed the process, nor is it about to. */
const expectUnharmed = async (pid) => {
  await until(() => !isAlive(pid) || hasTakenItsSignals(pid));
  expect(isAlive(pid)).toBe(true);
};

test.for(Object.entries({ run, runSync }))(
  '%s has the tail of a script that logs through a filter',
  async ([, start]) => {
    const result = await start('bash', ['-c', 'exec > >(tee); seq 20000; echo FINAL'], {
      terminal,
    });
    expect(result).toMatchObject({ ok: true, stdout: expect.stringMatching(/00\r\nFINAL\r\n$/) });
  },
);

test('a leftover can still be typed to', async (context) => {
  const job = jobFor(context, sh('(read line < /dev/tty; echo "got $line") &'), { terminal });
  await job.exited;
  await ask(job, 'this\r', 'got this');
  expect(await job.result).toMatchObject({ ok: true });
});

test('keys for a foreground that is gone harm nobody', async (context) => {
  const job = jobFor(context, ['bash', ['-c', 'set -m; sleep 600 & echo "<$!>"']], { terminal });
  const pid = await pidIn(job);
  await Promise.all([job.exited, untilSleeps(pid)]);
  await job.write('\x03\x1a\x1cend');
  await until(() => job.read().text.endsWith('end'));
  job.resize(100, 30);
  expect(await job.stop()).toMatchObject({ stopped: [{ pid }], forced: false });
});

describe('Ctrl-Z suspends the command', () => {
  async function suspended(context) {
    const job = jobFor(context, ['cat'], { terminal, gracePeriod: FOREVER });
    await job.write('\x1a');
    await until(() => isStopped(job.pid));
    return job;
  }

  test('until it is continued', async (context) => {
    const job = await suspended(context);
    job.signalTree('SIGCONT');
    job.endInput();
    expect(await job.result).toMatchObject({ ok: true });
  });

  test.for([
    ['aborted', (job) => job.stop()],
    ['timeout', (job) => job.setTimeout(1)],
  ])('and the outcome %s still ends it politely', async ([outcome, end], context) => {
    const job = await suspended(context);
    end(job);
    const cleanup = { forced: false };
    expect(await job.result).toMatchObject({ outcome, signal: 'SIGTERM', cleanup });
  });
});

test('an interactive shell has job control of its own', async (context) => {
  const job = jobFor(context, BASH, { terminal, env: bashEnv });
  await ask(job, `sh -c 'echo "<$$>"; exec sleep 600'\r`, /<\d+>/);
  await ask(job, '\x1a', /Stopped[\s\S]*prompt> /);
  const pid = await pidIn(job);
  await job.write('fg\r');
  await until(() => !isStopped(pid));
  await ask(job, '\x03', PROMPT);
  await job.write('exit 5\r');
  expect(await job.result).toMatchObject({ exitCode: 5, cleanup: { stopped: [] } });
});

test.for([
  ['bash --norc -i', {}],
  ['bash --norc -i', { killSignal: 'SIGINT' }],
  ['sh -i', {}],
])('a stop hangs up `%s` below a launcher, with %j', async ([shell, how], context) => {
  const launcher = `require('child_process').spawnSync('sh', ['-c', 'exec ${shell}'], { stdio: 'inherit' })`;
  const options = { terminal, env: bashEnv, gracePeriod: FOREVER };
  const job = jobFor(context, [process.execPath, ['-e', launcher]], options);
  await printed(job, PROMPT);
  // Readline misses a signal that comes just before it blocks.
  await until(() => job.tree().every(({ pid }) => stateOf(pid) === 'S'));
  expect(await job.stop(how)).toMatchObject({ forced: false, stopped: { length: 2 } });
});

test("a launcher's death in a stop does not hang up a program that is shutting down", async (context) => {
  const server = `trap 'sleep 0.3; echo saved; exit' TERM; echo ready; ${IDLES}`;
  const job = jobFor(context, sh(`sh -c "${server}"; :`), { terminal, gracePeriod: FOREVER });
  await printed(job, 'ready');
  await job.stop();
  expect((await job.result).stdout).toBe('ready\r\nsaved\r\n');
});

test('a command that moves to a session of its own is still held', async (context) => {
  needProgram(context, 'setsid');
  const job = jobFor(context, ['setsid', sh('echo "<$$>"; exec sleep 600').flat()], { terminal });
  const pid = await pidIn(job);
  await job.exited;
  job.setTimeout(1);
  expect((await job.result).cleanup).toMatchObject({ stopped: [{ pid }], forced: false });
});

test('the keeper is deaf to whatever a terminal sends', async (context) => {
  const signals = 'for each in HUP INT QUIT TSTP TTIN TTOU WINCH; do kill -$each $PPID; done';
  const job = jobFor(context, sh(`${signals}; echo sent; read _; exit 4`), { terminal });
  await printed(job, 'sent');
  await until(() => !isStopped(parentOf(job.pid)));
  await job.write('\r');
  expect(await job.result).toMatchObject({ exitCode: 4 });
});

describe.for(['', 'subreaper'])('with %j disabled', (disabled) => {
  const env = { PROCGUARD_DISABLE: disabled };

  /** The host reports `pids`: of the keeper, the command, and the `<member>` that it names. */
  async function hostOfJob(context, script, options) {
    const scenario = async ({ procguard, report, go, script, options }) => {
      const job = procguard.startJob('sh', ['-c', script], options);
      const [, keeper, member] = (await job.waitFor({ output: /(\d+) <(\d+)>/ })).match
        .match(/(\d+) <(\d+)>/)
        .map(Number);
      report({ pids: { keeper, leader: job.pid, member } });
      job.result.then((result) => report({ result }));
      await go();
      job.release();
      report({ released: true });
    };
    const input = { script, options: { terminal, ...options } };
    const host = startScenario(context, input, scenario, { env });
    const pids = await host.next('pids');
    killAfterTest(context, pids.member);
    return { host, ...pids };
  }
  const NAMES = 'echo "$PPID <$!>"';

  test('a server outlives the command, and ends with the host', async (context) => {
    // It has nothing but its session to be known by.
    const bare = `bash -c 'exec 211>&- env -i sleep 600'`;
    const { host, keeper, leader, member } = await hostOfJob(context, `${bare} & ${NAMES}`);
    await Promise.all([untilGone(leader), untilSleeps(member)]);
    await expectUnharmed(member);
    host.kill('SIGKILL');
    await untilGone(member, keeper);
  });

  test('one that has left the session is a daemon, and one that has not is none', async (context) => {
    needProgram(context, 'setsid');
    const scenario = async ({ procguard, report, terminal }) => {
      const quiet = `sh -c 'echo $$; exec sleep 600 < /dev/null > /dev/null 2>&1'`;
      const script = `echo $(setsid ${quiet} &) $(${quiet} &)`;
      const { stdout, cleanup, guard } = await procguard.run('sh', ['-c', script], { terminal });
      await guard?.stop();
      report({ found: { stdout, cleanup } });
    };
    const host = startScenario(context, { terminal }, scenario, { env });
    const { stdout, cleanup } = await host.next('found');
    const [daemon, other] = stdout.split(' ').map(Number);
    expect(cleanup).toMatchObject({ kept: [{ pid: daemon }], stopped: [{ pid: other }] });
  });

  test("a released leftover in the foreground is not hung up by the keeper's exit", async (context) => {
    const script = `sleep 600 & ${NAMES}`;
    const { host, keeper, member } = await hostOfJob(context, script, { leftovers: 'release' });
    await untilGone(keeper);
    await host.dispose();
    await expectUnharmed(member);
  });

  test("nor is a spared one, at the host's death", async (context) => {
    const options = { spare: { programs: ['sleep'] } };
    const script = `sleep 600 & ${NAMES}; read _`;
    const { host, keeper, leader, member } = await hostOfJob(context, script, options);
    await untilSleeps(member);
    host.kill('SIGKILL');
    await untilGone(keeper, leader);
    await expectUnharmed(member);
  });

  test('the keeper leads the session of a released command for as long as that runs', async (context) => {
    const script = 'echo "$PPID <$$>"; exec sleep 600';
    const { host, keeper, leader } = await hostOfJob(context, script);
    host.go();
    await host.next('released');
    const hostsPid = parentOf(keeper);
    host.kill('SIGKILL');
    await untilGone(hostsPid);
    await expectUnharmed(leader);
    expect(parentOf(leader)).toBe(keeper);
    process.kill(leader, 'SIGKILL');
    await untilGone(keeper, leader);
  });

  test("the host's death lets the command shut down, and print as it does", async (context) => {
    const cwd = scratchDirectory(context);
    writeFileSync(join(cwd, 'save'), 'seq 100000 && echo saved > state');
    const script = `trap '. ./save; exit' TERM; echo "$PPID <$$>"; ${IDLES}`;
    const { host, keeper } = await hostOfJob(context, script, { cwd, gracePeriod: FOREVER });
    host.kill('SIGKILL');
    await untilGone(keeper);
    expect(existsSync(join(cwd, 'state')) && readFileSync(join(cwd, 'state'), 'utf8')).toBe(
      'saved\n',
    );
  });

  test('after a killed keeper, the host ends the rest of the session', async (context) => {
    const script = `exec bash -c 'set -m; env -i sleep 600 & ${NAMES}; read _'`;
    const { host, keeper, leader, member } = await hostOfJob(context, script);
    await untilSleeps(member);
    // The host looks only when the hang-up has taken the leader, and its trail with it.
    host.kill('SIGSTOP');
    await until(() => isStopped(host.pid));
    process.kill(keeper, 'SIGKILL');
    await untilGone(leader);
    host.kill('SIGCONT');
    const { cleanup } = await host.next('result');
    expect(cleanup).toMatchObject({
      stopped: [{ pid: member }],
      unverified: expect.stringContaining('keeper was killed'),
    });
    expect(isAlive(member)).toBe(false);
  });
});

describe('without a keeper there is no job control, which is said', () => {
  test("by a warning, for containment 'group'", async (context) => {
    const scenario = async ({ procguard, report, require, terminal }) => {
      const warnings = [];
      process.on('warning', ({ message }) => warnings.push(message));
      await require('procguard/pty').spawn('true', [], { containment: 'group' }).ended;
      await procguard.run('true', { terminal });
      const before = [...warnings];
      await procguard.run('true', { terminal, containment: 'group' });
      report({ found: [procguard.capabilities().jobControl, before, warnings] });
    };
    const found = await startScenario(context, { terminal }, scenario).next('found');
    expect(found).toEqual([true, [], [expect.stringMatching(/'terminal' has no job control/)]]);
  });

  test('by capabilities(), where none can run', async (context) => {
    const scenario = ({ procguard, report }) => report({ found: procguard.capabilities() });
    const env = { PROCGUARD_BINARIES: addonAlone(context) };
    expect(await startScenario(context, {}, scenario, { env }).next('found')).toMatchObject({
      pseudoTerminals: true,
      jobControl: false,
      limits: expect.arrayContaining([expect.stringContaining('no job control')]),
    });
  });
});
