// Programs that ask their terminal, on a real one.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, runSync, startJob } from 'procguard';
import { describe, expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { jobFor, printed, terminal } from '../job/helpers.mjs';

const bash = (script) => ['bash', ['-c', script]];
const finish = (...call) => startJob(...call).result;
const SHOW = 'printf "<%q>" "$reply"';

describe.for([run, runSync, finish])('%o', (call) => {
  test.for([
    ['before', String.raw`stty -echo -icanon; printf 'a\nbcd\e[6n'; read -rd R reply`],
    ['after', String.raw`printf 'a\nbcd\e[6n'; read -rsd R reply`],
    ['with its echo on, after', String.raw`printf 'a\nbcd\e[6n'; read -rd R reply`],
  ])('answers a program that turns to keys %s it asks', async ([, script]) => {
    const { stdout } = await call(...bash(`${script}; ${SHOW}`), { terminal });
    expect(stdout).toBe("a\r\nbcd\x1b[6n<$'\\E[2;4'>");
  });

  test('says what the terminal is, unless told', async () => {
    const seen = async (env) => (await call('printenv', ['TERM'], { terminal, env })).stdout.trim();
    const { PATH } = process.env;
    const all = [undefined, { PATH }, { PATH, TERM: 'vt100' }].map(seen);
    expect(await Promise.all(all)).toEqual(['xterm-256color', 'xterm-256color', 'vt100']);
  });
});

test('a reply is in neither the output nor the log', async (context) => {
  const log = join(scratchDirectory(context), 'log');
  const script = String.raw`stty -echo -icanon; printf '\e[c\e]11;?\a'; read -rd $'\a'; echo got`;
  const { stdout } = await finish(...bash(script), { terminal, log });
  expect([stdout, readFileSync(log, 'utf8')]).toEqual(Array(2).fill('\x1b[c\x1b]11;?\x07got\r\n'));
});

test('a query that nobody waits for leaves the next line as it was typed', async (context) => {
  const script = String.raw`printf '\e[6n\e[c'; echo asked; read -r reply; ${SHOW}`;
  const job = jobFor(context, bash(script), { terminal });
  await printed(job, 'asked');
  await job.screen();
  await job.write('hello\r');
  expect((await job.result).stdout).toBe('\x1b[6n\x1b[casked\r\nhello\r\n<hello>');
});

test('a flood of queries whose replies nobody reads ends', async () => {
  const script = String.raw`stty raw -echo; yes $'\e[6n' | head -c 2000000`;
  const { ok, stdout } = await run(...bash(script), { terminal });
  expect([ok, stdout.length]).toEqual([true, 2_000_000]);
});

describe('screen()', () => {
  test('has the rows, the cursor and which screen it is, also after the end', async (context) => {
    const script = String.raw`printf 'main\n\e[?1049h\e[2;3H\e[1mfull  '; read; printf '\e[?1049l'`;
    const job = jobFor(context, bash(script), { terminal: { columns: 20, rows: 3 } });
    await printed(job, 'full  ');
    const cursor = { row: 1, column: 8 };
    expect(await job.screen()).toEqual({ lines: ['', '  full', ''], cursor, alternate: true });
    await job.write('\r');
    await job.result;
    expect(await job.screen()).toMatchObject({ lines: ['main', '', ''], alternate: false });
  });

  test('does not depend on what maxOutput keeps', async () => {
    const job = startJob('seq', ['300000'], { terminal: { columns: 9, rows: 3 }, maxOutput: 0 });
    await job.result;
    expect((await job.screen()).lines).toEqual(['299999', '300000', '']);
  });

  test('needs a terminal', async (context) => {
    const rejection = { code: 'ERR_PROCGUARD_UNSUPPORTED', message: /no terminal/ };
    await expect(jobFor(context, ['true']).screen()).rejects.toMatchObject(rejection);
  });
});

test('the emulator is loaded only by a query or a look', (context) => {
  const file = join(scratchDirectory(context), 'host.cjs');
  const source = `const { run, startJob } = require(${JSON.stringify(root)});
    const report = () => console.log(Object.keys(require.cache).some((name) => /@xterm/.test(name)));
    (async () => {
      await run('printf', ['\\\\033[6n'], { plain: true });
      const job = startJob('seq', ['500000'], { terminal: { columns: 80, rows: 24 } });
      await job.result;
      job.read(0, { plain: true });
      report();
      await job.screen();
      report();
    })();`;
  writeFileSync(file, source);
  expect(String(execFileSync(process.execPath, [file]))).toBe('false\ntrue\n');
});
