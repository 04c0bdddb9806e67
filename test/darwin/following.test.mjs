// How a keeper that is no subreaper tells members from strangers. The darwin-model step runs this
// file again over the macOS sources.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { denying } from '../identity/sandbox.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';

const LEFT_ALONE = /^process \d+ may belong to the tree or to another program/;

/** The host is not the first process, so orphans are not its children. */
function inHost(context, body, input, via = shell('timeout --foreground 45 "$@"; exit $?')) {
  // Not one of the system's programs, so macOS shows its environment.
  const nap = join(scratchDirectory(context), 'nap');
  copyFileSync('/bin/sleep', nap);
  const env = { PROCGUARD_DISABLE: 'subreaper', NAP: nap };
  return isolated(context, body, { input, via, env });
}

// The script prints the pid of what it leaves behind, and exits.
async function leaveOrphan({ input, childProcess, spawn, wrap, isAlive, until }) {
  const command = ['bash', ['-c', input.script]];
  const wrapped = wrap(...command);
  const child = input.wrap
    ? childProcess.spawn(wrapped.command, wrapped.args, input.wrap)
    : spawn(...command, input.options);
  const exited = new Promise((resolve) => child.on('exit', resolve));
  const orphan = Number(await new Promise((resolve) => child.stdout.once('data', resolve)));
  await exited;
  const report = await child.stop?.();
  await until(() => !isAlive(orphan), 'the orphan has ended');
  return { orphan, unverified: report?.unverified ?? '' };
}

// Without its descriptor, and in a subshell that is gone before anybody looks.
const unseen = (command) => `exec 211<&-; (${command} & echo $!)`;
const sharing = { options: { terminal: 'inherit' } };

onLinux('with no subreaper, an orphan is known by', () => {
  test.for([
    ['its descriptor, under wrap', { wrap: {} }, '(env -i sleep 60 & echo $!)'],
    ['its descriptor, on a shared terminal', sharing, '(env -i sleep 60 & echo $!)'],
    ['its descriptor, in a new session', {}, '(setsid env -i sleep 60 & echo $!)'],
    ["the leader's session", {}, `set -m; ${unseen('env -i sleep 60')}`],
    ["the wrapper's session", { wrap: { detached: true } }, `set -m; ${unseen('env -i sleep 60')}`],
    ['its mark, on a shared terminal', sharing, unseen('"$NAP" 60')],
    ['its mark, in a new session', {}, unseen('setsid "$NAP" 60')],
  ])('%s', async ([, how, script], context) => {
    // A fork shows all its clues until it runs exec, and no environment until that is over.
    const settled = `pid=$( ${script.replace(' & ', ' >/dev/null & ')})
      until grep -qE '[(](sleep|nap)[)] S ' /proc/$pid/stat; do sleep 0.01; done; echo $pid`;
    const { orphan, unverified } = await inHost(context, leaveOrphan, { ...how, script: settled });
    expect(orphan).toBeGreaterThan(1);
    expect(unverified).toBe('');
  });
});

onLinux('with no subreaper', () => {
  test('tree() lists a daemon that only the keeper has seen leave, as stop() does', async (context) => {
    const listAndStop = async ({ spawn, until, fs }) => {
      const daemon = 'setsid env -i sleep 60 211<&- & echo $!; read -r seen';
      const child = spawn('bash', ['-c', `(${daemon}); echo left; exec sleep 60`]);
      const nextOutput = () => new Promise((resolve) => child.stdout.once('data', resolve));
      const pid = Number(await nextOutput());
      const pidsOf = (members) => members.map((member) => member.pid).sort();
      await until(() => fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
      await child.tree();
      child.stdin.write('\n');
      await nextOutput();
      const listed = pidsOf(await child.tree());
      const stopped = pidsOf((await child.stop()).stopped);
      return { expected: [child.pid, pid].sort(), listed, stopped };
    };
    const { expected, listed, stopped } = await inHost(context, listAndStop);
    expect({ listed, stopped }).toEqual({ listed: expected, stopped: expected });
  });
});

// The stranger's script reads the member's mark, and prints the pids that must be left alone.
async function stopBesideStranger({ input, childProcess, spawn, isAlive, until, fs }) {
  const firstLine = (child) =>
    new Promise((resolve) => child.stdout.once('data', (text) => resolve(String(text).trim())));
  const startStranger = () =>
    childProcess.spawn('bash', ['-c', `read -r mark; ${input.script}`], {
      detached: input.detached,
    });
  const older = input.isOlder && startStranger();
  // Start times have ticks of 10 ms.
  await new Promise((resolve) => setTimeout(resolve, 30));
  const member = spawn('sh', ['-c', 'env | grep ^PROCGUARD_TREE_; exec sleep 60'], input.options);
  const stranger = older || startStranger();
  stranger.stdin.write(`${await firstLine(member)}\n`);
  const pids = (await firstLine(stranger)).split(' ').map(Number);
  // An exec shows the new name before the new environment, so the name alone is too early.
  const isNapping = (pid) =>
    /\((nap|sleep)\) S /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  await until(() => isNapping(member.pid) && (!isAlive(pids[0]) || isNapping(pids[0])));
  const { stopped, unverified = '' } = await member.stop();
  return { alive: pids.map(isAlive), stopped: stopped.length, unverified };
}

onLinux('with no subreaper, strangers are left alone', () => {
  const job = 'env "$mark" "$NAP" 60';
  const asChild = `sleep 60 & other=$!; ${job} & echo $! $$ $other; wait`;
  const asOrphan = `sleep 60 & echo $(${job} >/dev/null & echo $!) $$ $!; wait`;

  test.for([
    ['a server that runs a job with the mark', { isOlder: true, detached: true, script: asChild }],
    ['a server that orphans such a job', { isOlder: true, detached: true, script: asOrphan }],
    ['a server that is younger than the tree', { detached: true, script: asOrphan }],
    ["a server in the host's own session", { ...sharing, script: asChild }],
  ])('%s', async ([, input], context) => {
    expect(await inHost(context, stopBesideStranger, input)).toEqual({
      alive: [true, true, true],
      stopped: 1,
      unverified: expect.stringMatching(LEFT_ALONE),
    });
  });

  test("an orphan with no clue in the host's group, which the report mentions", async (context) => {
    const script = 'echo $(env -i sleep 60 >/dev/null & echo $!)';
    expect(await inHost(context, stopBesideStranger, { ...sharing, script })).toEqual({
      alive: [true],
      stopped: 1,
      unverified: expect.stringMatching(LEFT_ALONE),
    });
  });

  test('those in the session of an orphan that has only the mark', async (context) => {
    const inner = `sleep 60 >/dev/null & other=$!; env "$0" "$NAP" 60 >/dev/null & echo $! $other`;
    const script = `echo $(setsid bash -c '${inner}' "$mark")`;
    const { alive } = await inHost(context, stopBesideStranger, { script });
    expect(alive).toEqual([false, true]);
  });
});

onLinux('with no subreaper and no list of processes', () => {
  test("the leader's group is asked to end, and then killed", async (context) => {
    const stopBlindly = async ({ spawn, isAlive, until }) => {
      const polite = `(sleep 60 & trap 'echo asked; exit' TERM; echo $BASHPID; wait)`;
      const deaf = `(trap '' TERM; echo $BASHPID; exec sleep 60)`;
      const script = `(${polite} &); (${deaf} &); exec sleep 60`;
      const child = spawn('bash', ['-c', script], { gracePeriod: 600_000 });
      let output = '';
      child.stdout.on('data', (text) => {
        output += text;
      });
      const pids = await until(() => /^(\d+)\n(\d+)\n/.exec(output)?.slice(1).map(Number));
      child.stop();
      await until(() => output.includes('asked'), 'the group is asked');
      const { forced, unverified } = await child.stop({ gracePeriod: 50 });
      await until(() => !pids.some(isAlive), 'the group has ended');
      return { asked: output.includes('asked'), forced, unverified };
    };
    expect(await inHost(context, stopBlindly, {}, denying('/proc'))).toEqual({
      asked: true,
      forced: true,
      unverified: 'the process table could not be read',
    });
  });
});
