import { describe, expect, test } from 'vitest';
import { needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { BASH, bashEnv, jobFor, PROMPT, printed, sh, terminal } from './helpers.mjs';

const PADDING = 'x'.repeat(200);
const matchOf = async (job, output) => (await job.waitFor({ output, timeout: 50_000 })).match;

// Each line prints `=<n>`, and its echo has `=?` in that place.
const shellLine = (n, padding = '') => `: ${padding}; echo =? | tr '?' ${n}\r`;
const scriptLine =
  (print) =>
  (n, padding = '') =>
    `${print}("${padding}=?".replace("?", "${n}"))\r`;
const ANSWER = /=[?\d]/;

describe.for([
  ['bash', BASH, PROMPT, shellLine],
  ['bash on a dumb terminal', BASH, PROMPT, shellLine, { TERM: 'dumb' }],
  ['a shell with no editor', ['bash', ['--noediting', ...BASH[1]]], PROMPT, shellLine],
  ['Python', ['python3', ['-q']], '>>> ', scriptLine('print')],
  ['Node', [process.execPath, []], '> ', scriptLine('console.log')],
])('the echo of %s does not count', ([, command, prompt, line, variables]) => {
  function start(context) {
    if (command[0] === 'python3') needProgram(context, 'python3');
    const history = { NODE_REPL_HISTORY: '', HOME: scratchDirectory(context) };
    return jobFor(context, command, { terminal, env: { ...bashEnv, ...history, ...variables } });
  }

  test.for([
    ['short', ''],
    ['wrapped', PADDING],
  ])('for %s lines at a prompt', async ([, padding], context) => {
    const job = start(context);
    await printed(job, prompt);
    for (const n of [1, 2, 3]) {
      await job.write(line(n, padding));
      expect(await matchOf(job, ANSWER)).toBe(`=${n}`);
      await matchOf(job, new RegExp(`=${n}[^]*${prompt}`));
    }
    expect(await job.waitFor({ output: '=?', from: 0, timeout: 0 })).toEqual({ met: 'timeout' });
  });

  test('for a line that is typed before it has started', async (context) => {
    const job = start(context);
    await job.write(line(1));
    expect(await matchOf(job, ANSWER)).toBe('=1');
  });

  test('for several lines, in a wait that began before them', async (context) => {
    const job = start(context);
    await printed(job, prompt);
    const waiting = matchOf(job, /=[?3]/);
    job.write(line(1) + line(2) + line(3));
    expect(await waiting).toBe('=3');
  });
});

test.for([
  ['a terminal', '', { terminal }],
  ['a terminal with the echo off', 'stty -echo;', { terminal }],
  ['a raw terminal', 'stty -echo -icanon;', { terminal }],
  ['pipes', '', {}],
])("on %s, cat's copy counts, once", async ([, setup, options], context) => {
  const job = jobFor(context, sh(`${setup} echo ready; head -n 2`), options);
  await printed(job, 'ready\n');
  job.write('one\n');
  job.write('two\n');
  await job.result;
  expect((await matchOf(job, /^.*$/s)).replaceAll('\r', '')).toBe('one\ntwo\n');
});

test('output that only begins like an echo counts, although no more comes', async (context) => {
  const script = 'stty -echo -icanon; printf "Key: "; read _; printf yes; read _';
  const job = jobFor(context, sh(script), { terminal });
  await printed(job, 'Key: ');
  await job.write('yes please\n');
  expect(await matchOf(job, 'yes')).toBe('yes');
});
