// With no options, work that outlives the leader is waited for, and idleness is not.
import { execFileSync, spawn as spawnPlainly } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { probe, run, spawn, wrap } from 'procguard';
import { describe, expect, test, vi } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { FOREVER, ONCE_READY } from '../helpers/limits.mjs';
import { untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { product, sample, sized } from '../helpers/tiers.mjs';
import { bash, faces, plainly } from './faces.mjs';

vi.setConfig({ maxConcurrency: 8 });

const each = (rows) =>
  sample(product(Object.entries(rows), Object.entries(faces))).map(([row, face]) => ({
    title: row[0],
    script: row[1],
    name: face[0],
    call: face[1],
  }));

const LINES = sized(600_000, 1_500_000);
const BYTES = sized(15_000_000, 25_000_000);
const RANDOM = `head -c ${BYTES} /dev/urandom > in`;
// A line for each 20 ms, with no process started for it.
const TRICKLE = 'exec 3<> <(:); for line in $(cat); do echo $line; read -t 0.02 -u 3; done';

// Each is `[preparation, script]`. What it makes is its output, and the file `out`.
const AT_WORK = {
  'sort behind the output': [`seq ${LINES} | shuf > in`, 'exec > >(sort -n | cksum); cat in'],
  'xz behind the output': [
    `head -c ${BYTES / 10} /dev/urandom > in`,
    'exec > >(xz | wc -c); cat in',
  ],
  'gzip in the background': [RANDOM, 'cat in | gzip -9 | cksum > out &'],
  'a filter that is slow to begin': [':', 'echo hi > >(sleep 1; cat > out)'],
  'a filter that prints for 3 s': [':', `exec > >(${TRICKLE}); seq 150`],
  'a filter that takes 3 s over its input': [
    ':',
    'exec > >(while read line; do echo $line >> out; sleep 0.1; done); seq 30',
  ],
};

describe.concurrent('a leftover at work finishes, as under child_process', () => {
  test.for(each(AT_WORK))('$title, under $name', async ({ script, call }, context) => {
    const [preparation, line] = script;
    if (line.includes('xz')) needProgram(context, 'xz');
    const cwd = scratchDirectory(context);
    execFileSync('sh', ['-c', preparation], { cwd });
    const madeBy = async (face) => {
      const { ok, stdout } = await face(...bash(`: > out; ${line}`), { cwd });
      return { ok, made: stdout + readFileSync(join(cwd, 'out'), 'utf8') };
    };
    const expected = await madeBy(plainly);
    expect(expected).toEqual({ ok: true, made: expect.stringMatching(/./) });
    expect(await madeBy(call)).toEqual(expected);
  });

  test.for(['wrap', 'procguard run'])('one that only prints, under %s', async (name, context) => {
    const script = 'exec 3<> <(:); for n in {1..40}; do echo $n; read -t 0.02 -u 3; done &';
    const { ok, stdout } = await faces[name](...bash(script), { cwd: scratchDirectory(context) });
    expect([ok, stdout.split('\n').at(-2)]).toEqual([true, '40']);
  });

  test('one that waits for a slow reader of procguard run', async (context) => {
    const cli = [process.execPath, join(packageRoot, 'dist/cli.js')];
    const script = `"$@" run -- sh -c 'head -c 1000000 /dev/zero &' | (dd bs=1 count=1 status=none; sleep 1; cat) | wc -c`;
    const { stdout } = await plainly(...bash(script, ...cli), { cwd: scratchDirectory(context) });
    expect(Number(stdout)).toBe(1_000_000);
  });

  test("under spawn with leftovers: 'stop'", async () => {
    const child = spawn(...bash('exec > >(sleep 1; cat); echo late'), { leftovers: 'stop' });
    expect([await text(child.stdout), await child.ended]).toMatchObject([
      'late\n',
      { stopped: [] },
    ]);
  });

  test('behind a probe', async () => {
    const options = { parse: Number, timeout: FOREVER };
    const answer = await probe(...bash('exec > >(sleep 1; cat); echo 7'), options);
    expect(answer).toEqual({ ok: true, value: 7 });
  });
});

const IDLE = {
  'a sleeper': 'sleep 600 &',
  'a server': `"$1" -e 'require("net").createServer().listen("socket")' &`,
  'a pipeline that follows a file': ': > x; tail -f x | grep y &',
  'a loop of short sleeps': 'while :; do sleep .1; done &',
  'a child whose input is an empty pipe': ': > >(exec sleep 600)',
};

// Were it taken to be at work, the wait would outlast the test.
describe.concurrent('an idle leftover is stopped, and that is no failure', () => {
  test.for(each(IDLE))('$title, under $name', async ({ script, call }, context) => {
    const options = { cwd: scratchDirectory(context), gracePeriod: FOREVER };
    const result = await call(...bash(`${script}\necho done`, process.execPath), options);
    expect(result).toMatchObject({ ok: true, stdout: 'done\n' });
    expect(result.outputCut).toBeUndefined();
  });
});

// Each is `[script, gracePeriod, what is said]`.
const CUT = {
  'a filter that never reads': [
    'echo hi > >(exec sleep 600)',
    undefined,
    /sleep \(PID \d+\).*unread/,
  ],
  'a loop past the limit': ['while :; do :; done &', 600, /bash \(PID \d+\).*at work.*grace/],
  'a pipeline with no grace': ['yes | cat > /dev/null &', 0, /cat \(PID \d+\).*at work.*grace/],
};

describe.concurrent('what is cut short is not ok, and is named', () => {
  test.for(each(CUT))('$title, under $name', async ({ script, name, call }, context) => {
    const [line, gracePeriod, said] = script;
    const result = await call(...bash(line), { cwd: scratchDirectory(context), gracePeriod });
    const how = name.startsWith('run') ? { exitCode: 0, outputCut: true } : { status: 125 };
    expect(result).toMatchObject({ ok: false, ...how });
    // A wrapper has let go of stderr.
    if (name !== 'wrap') expect(result.reason).toMatch(said);
  });

  test('by a timeout too', async () => {
    const script = 'while :; do echo more; sleep 0.02; done &';
    expect(await run(...bash(script), { timeout: ONCE_READY })).toMatchObject({
      ok: false,
      exitCode: 0,
      outputCut: true,
      reason: expect.stringMatching(/at work.*timeout/),
    });
  });

  test("but the command's own failure keeps its status", async (context) => {
    const script = bash('echo hi > >(exec sleep 600); exit 3');
    const { status } = await faces['procguard run'](...script, { cwd: scratchDirectory(context) });
    expect(status).toBe(3);
  });

  test.for(['TERM', 'HUP'])(
    'and so does one that SIG%s ended, however late its wrapper learns of it',
    async (signal, context) => {
      const trap = `trap 'echo asked; read; exit 0' ${signal}`;
      const { command, args } = wrap(...bash(`while :; do :; done & ${trap}; echo $$; wait`));
      const wrapper = spawnPlainly(command, args);
      context.onTestFinished(() => wrapper.kill('SIGKILL'));
      const leader = Number(await once(wrapper.stdout, 'data'));
      wrapper.kill(`SIG${signal}`);
      await once(wrapper.stdout, 'data');
      wrapper.kill('SIGSTOP');
      wrapper.stdin.end();
      await untilGone(leader);
      // Time for the keeper to see the loop at work.
      await delay(300);
      wrapper.kill('SIGCONT');
      expect(await once(wrapper, 'exit')).toEqual([0, null]);
    },
  );
});
