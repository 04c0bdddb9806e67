import { run, runSync, startJob } from 'procguard';
import { describe, expect, test } from 'vitest';
import { runHost } from '../helpers/hosts.mjs';
import { ask, BASH, bashEnv, jobFor, PROMPT, printed, sh, terminal } from '../job/helpers.mjs';

const PROGRESS = String.raw`printf '\033[32m%s%%\033[m\r' $(seq 100)`;

describe.for([
  ['run', run],
  ['runSync', runSync],
  ['startJob', (...args) => startJob(...args).result],
])('%s', ([, start]) => {
  test('both streams are plain, and onOutput is not', async () => {
    let raw = '';
    const onOutput = (text) => {
      raw += text;
    };
    const script = `${PROGRESS}; echo; printf 'old\\rnew' >&2`;
    const result = await start(...sh(script), { plain: true, mergeOutput: false, onOutput });
    expect(result).toMatchObject({ ok: true, stdout: '100%\n', stderr: 'new' });
    expect(raw).toContain('\x1b[32m7%\x1b[m\r');
  });

  test('progress does not use up maxOutput, on a terminal either', async () => {
    const result = await start(...sh(`${PROGRESS}; echo`), { plain: true, terminal, maxOutput: 5 });
    expect(result).toMatchObject({ ok: true, stdout: '100%\n', droppedBytes: 0 });
  });

  test('the gap is marked, and omitted counts plain text', async () => {
    const script = String.raw`printf '\033[1m%s\033[m\n' $(seq 1000 1999)`;
    const { stdout, omitted } = await start(...sh(script), { plain: true, maxOutput: 20 });
    expect(omitted.stdout.bytes).toBe(4980);
    expect(stdout.slice(0, omitted.stdout.at)).toMatch(/^(1000\n1001\n)?$/);
    expect(stdout.slice(omitted.stdout.at)).toMatch(
      /^\n\[\.{3} 4980 bytes omitted \.{3}]\n[\d\n]*1999\n$/,
    );
  });

  test.for([
    [{ plain: 1 }, /options\.plain.*boolean/],
    [{ plain: true, encoding: 'hex' }, /options\.plain.*for text.*'hex'/],
    [{ plain: true, encoding: 'buffer' }, /options\.plain.*for text.*'buffer'/],
  ])('%j is refused', async ([options, message]) => {
    await expect(async () => start('true', [], options)).rejects.toThrow(message);
  });
});

test('after an abort, the result has the last state of the line', async () => {
  const stop = new AbortController();
  const onOutput = () => stop.abort();
  const script = String.raw`printf '1%%\r2%%'; sleep 600`;
  const result = await run(...sh(script), { plain: true, onOutput, signal: stop.signal });
  expect(result).toMatchObject({ outcome: 'aborted', stdout: '2%' });
});

test('a plain job reads and iterates as plain text, unless a read says otherwise', async (context) => {
  const job = jobFor(context, sh(String.raw`printf 'old\rnew\n'`), { plain: true });
  await job.result;
  expect(job.read()).toEqual({ text: 'new\n', cursor: 8, missedBytes: 0 });
  expect(job.read(0, { plain: false }).text).toBe('old\rnew\n');
  expect((await job[Symbol.asyncIterator]().next()).value).toBe('new\n');
  expect(job.read(job.cursor).text).toBe('');
  expect(await printed(job, 'old')).toBe('old');
});

test("a line editor's long lines stay whole, also after a resize", async (context) => {
  const job = jobFor(context, BASH, { terminal, env: bashEnv, plain: true });
  const line = `: ${'0123456789'.repeat(12)}`;
  await printed(job, PROMPT);
  await ask(job, `${line}\r`, PROMPT);
  await ask(job, 'echo wait$?; read _\r', 'wait0');
  job.resize(50, 24);
  await ask(job, '\r', PROMPT);
  await job.write(`${line}\rexit\r`);
  const { stdout } = await job.result;
  for (const text of [stdout, job.read().text]) {
    expect(text.split('\n').filter((each) => each === PROMPT + line)).toHaveLength(2);
  }
});

test.for([false, true])(
  'maxLength leaves the cursor at the end, with plain: %s',
  async (plain, context) => {
    const job = jobFor(context, sh('seq 1000'));
    await job.result;
    const text = '1\n2\n3\n4\n[... 3876 characters omitted ...]\n999\n1000\n';
    expect(job.read(0, { plain, maxLength: 52 })).toEqual({ text, cursor: 3893, missedBytes: 0 });
  },
);

test.for([
  [null, /options.*object/],
  [{ plain: 'yes' }, /options\.plain.*boolean/],
  [{ maxLength: '9' }, /options\.maxLength.*number/],
  [{ maxLength: -1 }, /options\.maxLength.*whole number/],
  [{ maxLength: 1.5 }, /options\.maxLength.*whole number/],
  [{ maxlength: 9 }, /takes only plain, maxLength.*maxlength/],
  [{ plain: true }, /options\.plain.*for text.*'base64'/],
  [{ maxLength: 9 }, /options\.maxLength.*for text.*'base64'/],
])('read refuses %j', ([options, message], context) => {
  const job = jobFor(context, ['cat'], { encoding: 'base64' });
  expect(() => job.read(0, options)).toThrow(message);
});

test('the renderer is loaded only for plain text, and loads no emulator', () => {
  const { stdout } = runHost(`(async () => {
    const loaded = () => Object.keys(require.cache).join().match(/lazy-plain|xterm/g);
    const job = require('procguard').startJob('echo');
    await job.result;
    job.read(0, { maxLength: 9 });
    const before = loaded();
    job.read(0, { plain: true });
    console.log(JSON.stringify([before, loaded()]));
  })()`);
  expect(stdout).toBe('[null,["lazy-plain"]]\n');
});
