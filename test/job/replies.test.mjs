// The terminal's replies to queries, and the end of the input beside them.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { capabilities, run } from 'procguard';
import { describe, expect, test } from 'vitest';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { ask, BASH, bashEnv, jobFor, node, PROMPT, printed, terminal } from './helpers.mjs';

const bash = (script) => ['bash', ['-c', script]];
const RAW = 'stty -icanon -echo';
const ASK = String.raw`printf '\e[6n'`;
const SHOW = `echo "<\${reply#?}>"`;
const UNTIL_GO = 'until [ -e go ]; do sleep 0.01; done';

function blockEventLoop(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function blockEventLoopUntil(file) {
  for (let left = 6000; left > 0 && !existsSync(file); left--) blockEventLoop(5);
  expect(existsSync(file)).toBe(true);
}

function needSight(context) {
  need(context, capabilities().promptDetection, 'readers cannot be seen here');
}

const askers = {
  'reads keys already': bash(`${RAW}; ${ASK}; read -rd R reply; ${SHOW}`),
  'turns to keys after its query': bash(`${ASK}; read -rsd R reply; ${SHOW}`),
  'has the echo on': bash(`stty -icanon; ${ASK}; read -rd R reply; ${SHOW}`),
  'has control keys echoed as they are': bash(
    `stty -icanon -echoctl; ${ASK}; read -rd R reply; ${SHOW}`,
  ),
  'only peeks': bash(
    `${RAW}; ${ASK}; until read -t 0; do sleep 0.01; done; read -rd R reply; ${SHOW}`,
  ),
  'has an event loop': node(String.raw`
    process.stdin.setRawMode(true).once('data', (reply) => {
      console.log('<' + reply.subarray(1, -1) + '>');
      process.exit();
    });
    process.stdout.write('\x1b[6n');`),
};

describe.for(Object.entries(askers))('a program that %s', ([, command]) => {
  const output = '\x1b[6n<[1;1>\r\n';

  test('gets its reply, unechoed, and is no prompt meanwhile', async (context) => {
    const job = jobFor(context, command, { terminal });
    expect((await job.waitFor({ prompt: true })).met).toBe('ended');
    expect((await job.result).stdout).toBe(output);
  });

  test('gets nothing before it, although the input has ended', async (context) => {
    needSight(context);
    expect((await run(...command, { terminal })).stdout).toBe(output);
  });
});

test('a reply comes through /dev/tty, to one whose stdin is something else', async () => {
  const script = `exec < /dev/null; ${ASK}; read -rsd R reply < /dev/tty; ${SHOW}`;
  const { stdout } = await run(...bash(script), { terminal });
  expect(stdout).toContain('<[1;1>');
});

test('each reply arrives once and in order', async (context) => {
  const script = String.raw`stty -icanon
    for column in {1..70}; do for _ in {1..10}; do printf '\e[%dG\e[6n' $column; done; done
    for _ in {1..700}; do IFS=';' read -rd R _ column; all+=" $column"; done
    printf '\e[c'; IFS='[1' read -rd c _ next _; echo "<$all $next>"`;
  const { stdout } = await jobFor(context, bash(script), { terminal }).result;
  const columns = Array.from({ length: 700 }, (_, index) => Math.floor(index / 10) + 1);
  expect(stdout).toContain(`\x1b[c< ${columns.join(' ')} ?>`);
  expect(stdout).not.toContain('^[');
});

test('the reply comes first, however late the event loop is', async (context) => {
  const cwd = scratchDirectory(context);
  const script = `${RAW}; ${UNTIL_GO}; ${ASK}; : > asked; read -rd R reply; ${SHOW}`;
  const job = jobFor(context, bash(`${script}; read -rn 1 key; printf %q "$key"`), {
    terminal,
    cwd,
  });
  writeFileSync(join(cwd, 'go'), '');
  blockEventLoopUntil(join(cwd, 'asked'));
  job.endInput();
  blockEventLoop(2500);
  expect((await job.result).stdout).toBe("\x1b[6n<[1;1>\r\n$'\\004'");
});

describe('a reply that nobody takes', () => {
  const READ_LINE = 'read -r line; printf "<%q>" "$line"';

  test.for([
    ['a query', ASK],
    ['a binary file', String.raw`printf 'a\e[c\0\377\e[6n\e[5nb' | cat`],
    ['a flood of queries', String.raw`printf '\e[6n%.0s' {1..50000}`],
  ])('is not in the line that is read after %s', async ([, query], context) => {
    const script = `${query}; echo ready; ${READ_LINE}; ${RAW}; echo keys; read -rn 1; echo "<$REPLY>"`;
    const job = jobFor(context, bash(script), { terminal });
    await printed(job, 'ready');
    await ask(job, 'hello\r', 'keys');
    await job.write('k');
    expect((await job.result).stdout).toMatch(/ready\r\nhello\r\n<hello>keys\r\n<k>\r\n$/);
  });

  test.for([1, 50_000])('is taken back, after %i queries in raw mode', async (count, context) => {
    const cwd = scratchDirectory(context);
    const queries = String.raw`printf '\e[6n%.0s' {1..${count}}`;
    const script = `${RAW}; ${queries}; sleep 0.4; stty icanon; echo ready; ${UNTIL_GO}; ${READ_LINE}`;
    const job = jobFor(context, bash(script), { terminal, cwd });
    await printed(job, 'ready');
    await job.write('hello\r');
    writeFileSync(join(cwd, 'go'), '');
    expect((await job.result).stdout).toMatch(/ready\r\n<hello>$/);
  });

  test('keeps a line reader from being a prompt only for a while', async (context) => {
    needSight(context);
    const job = jobFor(context, bash(`${ASK}; ${READ_LINE}`), { terminal });
    expect((await job.waitFor({ prompt: true })).met).toBe('prompt');
  });

  test("stays out of an interactive shell's next line", async (context) => {
    const cwd = scratchDirectory(context);
    const job = jobFor(context, BASH, { terminal, cwd, env: bashEnv });
    await printed(job, PROMPT);
    await ask(job, `bash -c "${ASK}; echo $((6 * 7)); ${UNTIL_GO}"\r`, '42');
    const { cursor } = job.read();
    writeFileSync(join(cwd, 'go'), '');
    await printed(job, PROMPT, cursor);
    await job.write('exit 7\r');
    expect((await job.exited).code).toBe(7);
  });
});
