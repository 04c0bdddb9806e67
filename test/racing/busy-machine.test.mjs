// A machine that is slow to run procguard, or the command, does not make the command silent.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { run } from 'procguard';
import { describe, expect, test } from 'vitest';
import { hostOf, scenarioCommand } from '../gauntlet/scenario.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const gracePeriod = FOREVER;
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

// It starts nothing, so it makes none of the calls that are delayed.
const countSlowly = (count) => `for n in {1..${count}}; do echo $n; read -t 0.02 <>unwritten; done`;

/** Runs a script while whoever holds the tree is delayed in the calls by which it looks at it. */
function runWithLateLooks(context, delay, script, options) {
  needProgram(context, 'strace');
  const cwd = scratchDirectory(context);
  execFileSync('mkfifo', ['unwritten'], { cwd });
  const call = ['bash', ['-c', script], { cwd, gracePeriod, ...options }];
  const scenario = async ({ procguard, call, report }) => {
    const { outcome, stdout, cleanup } = await procguard.run(...call);
    report({ result: { outcome, stdout, stopped: cleanup.stopped } });
  };
  const calls = options.containment === 'group' ? 'kill,pidfd_send_signal' : 'wait4';
  const flags = ['-fqq', '--seccomp-bpf', '-o', '/dev/null', '-e', `trace=${calls}`];
  const host = scenarioCommand(scenario, { call }).flat();
  return hostOf(context, ['strace', [...flags, '-e', `inject=${calls}:${delay}`, ...host]]).next(
    'result',
  );
}

describe.for(['tree', 'group'])('with containment %s', (containment) => {
  test('late looks cut no output of a leftover', async (context) => {
    const script = `${countSlowly(150)} &`;
    const result = await runWithLateLooks(context, 'delay_exit=300ms', script, { containment });
    expect(result).toEqual({ outcome: 'exited', stdout: numbers(150), stopped: [] });
  });

  test('late looks still end a silent leftover', async (context) => {
    const result = await runWithLateLooks(context, 'delay_exit=100ms', 'sleep 600 &', {
      containment,
    });
    expect(result).toMatchObject({ outcome: 'exited', stopped: [{ name: 'sleep' }] });
  });
});

test('a late keeper finds no command idle that kept writing', async (context) => {
  const options = { idleTimeout: 2000 };
  const result = await runWithLateLooks(
    context,
    'delay_exit=2200ms:when=9',
    countSlowly(200),
    options,
  );
  expect(result).toEqual({ outcome: 'exited', stdout: numbers(200), stopped: [] });
});

// It gets about 1% of the processor while its rivals run, and needs milliseconds for each line.
const STARVED = `nice -n 19 bash -c 'for n in {1..3}; do for _ in {1..10000}; do :; done; echo $n; done'`;

/** `[file, args]` that run a script on one processor, which rivals keep busy for a second or two. */
function amongRivals(script) {
  const [, processor] = readFileSync('/proc/self/status', 'utf8').match(/allowed_list:\s*(\d+)/);
  const rival = `(trap '' TERM; while ((SECONDS < 2)); do :; done) &`;
  return ['taskset', ['--cpu-list', processor, 'bash', '-c', `${rival} ${rival} ${script}`]];
}

test.for(['tree', 'group'])(
  'a stop of a %s gives a filter that waits for a processor its moment',
  async (containment) => {
    // A line passes through the whole pipeline first, so that all of it is there at the stop.
    const server = `bash -c 'trap exit TERM; echo ready; while :; do read -t 0.02; done' <> <(:)`;
    const script = `${server} | (read; echo $REPLY; read; exec ${STARVED}) | cat`;
    const stop = new AbortController();
    const onOutput = () => stop.abort();
    const options = { containment, gracePeriod, signal: stop.signal, onOutput };
    expect(await run(...amongRivals(script), options)).toMatchObject({
      stdout: `ready\n${numbers(3)}`,
    });
  },
);

describe.for(['tree', 'group'])('with containment %s, a leftover', (containment) => {
  test('that waits for a processor is not silent', async () => {
    const result = await run(...amongRivals(`${STARVED} &`), { containment, gracePeriod });
    expect(result).toMatchObject({ stdout: numbers(3) });
  });

  test('that has a processor and writes nothing is silent', async () => {
    const result = await run('sh', ['-c', 'while :; do :; done &'], { containment, gracePeriod });
    expect(result).toMatchObject({ ok: true, cleanup: { stopped: [{ name: 'sh' }] } });
    expect(result.outputCut).toBeUndefined();
  });
});
