// Long lines, and the end of the input, on a terminal.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { capabilities, run, runSync } from 'procguard';
import * as pty from 'procguard/pty';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { openSession } from '../pty/session.mjs';
import { ask, BASH, bashEnv, jobFor, node, PROMPT, printed, sh, terminal } from './helpers.mjs';

const lineOf = (length) => Array.from({ length: length / 10 }, (_, n) => 1e9 + n).join('');
const COPY = 'process.stdin.pipe(fs.createWriteStream("copy"))';

function expectCopy(cwd, text) {
  const copy = readFileSync(join(cwd, 'copy'), 'utf8');
  expect([copy.length, copy === text]).toEqual([text.length, true]);
}

function needSight(context) {
  need(context, capabilities().promptDetection, 'readers cannot be seen here');
}

describe.for([10_000, 1_000_000])('a line of %i bytes arrives whole', (length) => {
  const line = lineOf(length);

  test.for([
    ['a blocked reader', run, sh('cat > copy')],
    ['a reader under runSync', runSync, sh('cat > copy')],
    ['an event loop', run, node(COPY)],
  ])('at %s', async ([, start, command], context) => {
    const cwd = scratchDirectory(context);
    const input = `${line}\nshort\n${line}`;
    expect((await start(...command, { cwd, terminal, input })).ok).toBe(true);
    expectCopy(cwd, input);
  });

  test('at a reader of keys, through procguard/pty', async (context) => {
    const cwd = scratchDirectory(context);
    const command = sh(`stty raw -echo; echo ready; head -c ${length} > copy`);
    const session = openSession(context, pty, command, { cwd });
    await session.shows('ready');
    session.pty.write(line);
    await session.exited;
    expectCopy(cwd, line);
  });
});

describe('a long line arrives whole at bash', () => {
  const line = lineOf(10_000);
  // Unlike its line editor, this shows a stray NUL.
  const KEYS = `stty -icanon; head -c ${line.length} > copy`;

  test.for([
    ['that is still starting', `echo -n ${line} > copy; exit\r`],
    ['behind another line', `sleep 0.7\recho -n ${line} > copy; exit\r`],
  ])('%s', async ([, keys], context) => {
    const cwd = scratchDirectory(context);
    const job = jobFor(context, BASH, { cwd, terminal, env: bashEnv });
    await job.write(keys);
    await job.exited;
    expectCopy(cwd, line);
  });

  test('that turns to keys late', async (context) => {
    needSight(context);
    const cwd = scratchDirectory(context);
    await run(...sh(`sleep 0.7; ${KEYS}`), { cwd, terminal, input: line });
    expectCopy(cwd, line);
  });
});

test('any lines, written in any pieces, arrive as they were typed', async (context) => {
  const cwd = scratchDirectory(context);
  const stretch = fc.tuple(
    fc.constantFrom('a', 'é', '€', '😀'),
    fc.oneof(fc.nat(9000), fc.integer({ min: 4080, max: 4100 })),
    fc.constantFrom('', '\n', '\x04', '\x16\x03'),
  );
  const arrives = async (stretches, pieceLength) => {
    const typed = stretches.map(([unit, count, end]) => `-${unit.repeat(count)}${end}`).join('');
    const job = jobFor(context, sh('cat > copy'), { cwd, terminal });
    const bytes = Buffer.from(typed);
    for (let at = 0; at < bytes.length; at += pieceLength) {
      await job.write(bytes.subarray(at, at + pieceLength));
    }
    job.endInput();
    await job.result;
    expectCopy(cwd, typed.replaceAll('\x04', '').replaceAll('\x16', ''));
  };
  const stretches = fc.array(stretch, { minLength: 1, maxLength: 4 });
  await fc.assert(fc.asyncProperty(stretches, fc.integer({ min: 500, max: 20_000 }), arrives), {
    seed: 1,
    numRuns: 25,
  });
});

test.for([
  ['in the same write', (line) => [`${line}\x03`]],
  ['in the next write', (line) => [line, '\x03']],
])('Ctrl-C %s passes a line that nobody reads, and discards it', async ([, split], context) => {
  const job = jobFor(context, BASH, { terminal, env: bashEnv });
  await printed(job, PROMPT);
  await ask(job, `sh -c 'echo $((6 * 7)); exec sleep 600'\r`, '42');
  const { cursor } = job.read();
  await Promise.all(split(lineOf(1_000_000)).map((keys) => job.write(keys)));
  await printed(job, PROMPT, cursor);
  await job.write('exit $?\r');
  expect((await job.exited).code).toBe(130);
});

describe('the end of the input', () => {
  test('is not left for a program that turns to keys', async (context) => {
    needSight(context);
    const cwd = scratchDirectory(context);
    const script =
      'until [ -e go ]; do sleep 0.01; done; stty -icanon -echo; head -c 1 | od -An -tx1';
    const job = jobFor(context, sh(script), { cwd, terminal });
    job.endInput();
    await job.waitFor({ timeout: 300 });
    writeFileSync(join(cwd, 'go'), '');
    expect((await job.result).stdout.trim()).toBe('04');
  });

  test.for([
    ['an event loop', node('process.stdin.resume().on("end", () => console.log("end"))')],
    ['one that only peeks', ['bash', ['-c', 'until read -t 0; do sleep 0.01; done; echo end']]],
    ['a reader of keys, unechoed', sh('stty -icanon; head -c 1 > /dev/null; echo end')],
  ])('reaches %s', async ([, command]) => {
    const env = { ...process.env, NO_COLOR: '1' };
    expect((await run(...command, { terminal, env })).stdout).toBe('end\r\n');
  });
});

test.for(['read-probe', 'syscall-file', 'read-probe,syscall-file', 'cpu-clocks'])(
  'without %s, long lines and the end arrive too',
  async (PROCGUARD_DISABLE, context) => {
    const cwd = scratchDirectory(context);
    const commands = [sh('cat > copy; cat'), node(COPY)];
    for (const command of commands) {
      const options = JSON.stringify({ cwd, terminal, input: lineOf(20_000), check: true });
      const host = `require('procguard').run(...${JSON.stringify(command)}, ${options})`;
      const env = { ...process.env, PROCGUARD_DISABLE };
      await run(...node(host), { cwd: packageRoot, env, check: true });
      expectCopy(cwd, lineOf(20_000));
    }
  },
);
