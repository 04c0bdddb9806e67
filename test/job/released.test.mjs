// A released tree's output goes to a relay, which outlives the host.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { startJob } from 'procguard';
import { describe, expect, test, vi } from 'vitest';
import { childrenOf, commandLineOf, parentOf } from '../gauntlet/inspect.mjs';
import { familyOf, packageRoot, pidsOf, startApplication } from '../helpers/application.mjs';
import { addonAlone } from '../helpers/binaries.mjs';
import { startHost } from '../helpers/hosts.mjs';
import { killAfterTest, until, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { printed, sh, terminal } from './helpers.mjs';

const LINES = 60_000;
const numbers = (last) => Array.from({ length: last }, (_, index) => `${index + 1}\n`).join('');
const AWAITS_GO = 'until [ -e go ]; do sleep 0.02; done';
const FIRST = `seq 1000; : > began`;
const REST = `${AWAITS_GO}; seq 1001 ${LINES} >&2 && : > done`;
const textOf = (log) => readFileSync(log, 'latin1').replaceAll('\r\n', '\n');

// The event loop does not turn, so at the release the first output is read and not yet delivered.
const BLOCKS = `while (!fs.existsSync(cwd + '/began')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);`;

/** `start` sees `script`, `cwd` and `options`. Resolves once the host is gone and the rest is over. */
async function outliveHost(context, start, { options, script = `${FIRST}; ${REST}` } = {}) {
  const cwd = scratchDirectory(context);
  const given = JSON.stringify({ script, cwd, options: { cwd, ...options } });
  const host = startHost(
    context,
    `const procguard = require('procguard'), fs = require('fs');
     const { script, cwd, options } = ${given};
     if (options.log) options.log = cwd + '/log';
     (async () => { ${start} })();`,
  );
  const keeper = parentOf(host.pid);
  const { output } = await host.finished();
  const left = pidsOf(familyOf(keeper));
  writeFileSync(join(cwd, 'go'), '');
  await untilGone(...left);
  expect(output).toBe('');
  expect(existsSync(join(cwd, 'done'))).toBe(true);
  return join(cwd, 'log');
}

const KINDS = Object.entries({
  'one pipe': {},
  'two pipes': { mergeOutput: false },
  'a terminal': { terminal },
  'a group': { containment: 'group' },
  "a group's terminal": { containment: 'group', terminal },
});
const JOB = `const job = procguard.startJob('sh', ['-c', script], options);`;
const RELEASED_JOB = `${JOB} ${BLOCKS} job.release();`;

describe.for(KINDS)('a released job with %s', ([, options]) => {
  test.for(['process.exit()', "process.kill(process.pid, 'SIGKILL')"])(
    'finishes after %s, and its log is whole',
    async (end, context) => {
      const given = { options: { ...options, log: true } };
      expect(textOf(await outliveHost(context, RELEASED_JOB + end, given))).toBe(numbers(LINES));
    },
  );

  test('finishes with no log', (context) =>
    outliveHost(context, `${RELEASED_JOB} process.exit()`, { options }));

  test('has its log whole by its result, and leaves the host no child', async (context) => {
    const cwd = scratchDirectory(context);
    const log = join(cwd, 'log');
    const job = startJob(...sh(`seq ${LINES}; exit 3`), { ...options, cwd, log });
    killAfterTest(context, job.pid);
    await printed(job, '\n10\n');
    job.release();
    const result = await job.result;
    expect(textOf(log)).toBe(numbers(LINES));
    expect(result.exitCode).toBe(3);
    expect(result.logError).toBeUndefined();
    await until(() => childrenOf(process.pid).length === 0);
  });
});

test('a released job keeps its controlling terminal', async (context) => {
  const script = `${FIRST}; ${AWAITS_GO}; echo 1001 > /dev/tty && : > done`;
  const given = { script, options: { terminal, log: true } };
  const log = await outliveHost(context, `${RELEASED_JOB} process.exit()`, given);
  expect(textOf(log)).toBe(numbers(1001));
});

test.for(
  Object.entries({
    "run's guard": `const guard = await procguard.run('sh', ['-c', script], options).started; ${BLOCKS} guard.release();`,
    'a run that has yet to start': `procguard.run('sh', ['-c', script], options); const [guard] = procguard.reaper.list(); guard.release(); await guard.ended;`,
    'procguard/pty': `const pty = require('procguard/pty').spawn('sh', ['-c', script], options); ${BLOCKS} pty.release(); if (pty.fd !== -1) console.log(pty.fd);`,
  }),
)('what is released through %s finishes', ([, start], context) =>
  outliveHost(context, `${start} process.exit()`),
);

describe.for(KINDS.slice(0, 3))("leftovers: 'release' with %s", ([, kind]) => {
  const script = `${FIRST}; (${REST}) &`;
  const options = { ...kind, leftovers: 'release' };

  test('lets those of a run finish', (context) =>
    outliveHost(context, `await procguard.run('sh', ['-c', script], options); process.exit()`, {
      script,
      options,
    }));

  test("keeps a job's log", async (context) => {
    const given = { script, options: { ...options, log: true } };
    const log = await outliveHost(context, `${JOB} await job.result; process.exit()`, given);
    expect(textOf(log)).toBe(numbers(LINES));
  });
});

describe('the log of a released job', () => {
  function releasedJob(context, script, log, cwd) {
    const job = startJob(...sh(script), { cwd, log });
    killAfterTest(context, job.pid);
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    context.onTestFinished(() => warn.mockRestore());
    return job;
  }

  function makeFifo(context) {
    const cwd = scratchDirectory(context);
    execFileSync('mkfifo', [join(cwd, 'log')]);
    return { cwd, log: join(cwd, 'log') };
  }

  test('gets what was queued for a late reader', async (context) => {
    const { cwd, log } = makeFifo(context);
    const job = releasedJob(context, `seq ${LINES}; ${AWAITS_GO}; echo last`, log, cwd);
    await printed(job, `${LINES}\n`);
    const idleReader = openSync(log, constants.O_RDONLY | constants.O_NONBLOCK);
    context.onTestFinished(() => closeSync(idleReader));
    job.release();
    const reader = await open(log);
    context.onTestFinished(() => reader.close());
    const text = reader.readFile('latin1');
    writeFileSync(join(cwd, 'go'), '');
    expect(await text).toBe(`${numbers(LINES)}last\n`);
    expect((await job.result).logError).toBeUndefined();
  });

  test('is said to be incomplete if it is a FIFO that nobody has opened', async (context) => {
    const { cwd, log } = makeFifo(context);
    const job = releasedJob(context, 'echo lost', log, cwd);
    job.release();
    expect((await job.result).logError.message).toMatch(/no reader/);
  });

  test('is said to be incomplete if the disk fills, and the job goes on', async (context) => {
    const cwd = scratchDirectory(context);
    const job = releasedJob(context, `${AWAITS_GO}; seq ${LINES}`, '/dev/full', cwd);
    job.release();
    writeFileSync(join(cwd, 'go'), '');
    expect(await job.result).toMatchObject({
      exitCode: 0,
      logError: { cause: { code: 'ENOSPC' } },
    });
  });

  test('is said to be incomplete if the relay is killed', async (context) => {
    const cwd = scratchDirectory(context);
    const job = releasedJob(context, AWAITS_GO, join(cwd, 'log'), cwd);
    job.release();
    const relay = childrenOf(process.pid).find((pid) => commandLineOf(pid).includes('\0relay\0'));
    process.kill(relay, 'SIGKILL');
    await untilGone(relay);
    writeFileSync(join(cwd, 'go'), '');
    expect((await job.result).logError.message).toMatch(/is incomplete/);
  });
});

describe('release() warns, even if the host exits at once,', () => {
  async function outputOf(context, env) {
    const script = `require('procguard').startJob('cat').release(); process.exit()`;
    const host = startHost(context, script, { env: { ...process.env, ...env } });
    return (await host.finished()).output;
  }
  const warning = (reason) => new RegExp(`PROCGUARD_WEAKER_OPTION.*release\\(\\).*${reason}`);

  test('with no addon', async (context) => {
    const env = { PROCGUARD_BINARIES: scratchDirectory(context) };
    expect(await outputOf(context, env)).toMatch(warning('addon'));
  });

  test('with no keeper', async (context) => {
    const env = { PROCGUARD_BINARIES: addonAlone(context) };
    expect(await outputOf(context, env)).toMatch(warning('no keeper'));
  });

  test('if the relay cannot be started', async (context) => {
    const script = `
      const job = require('procguard').startJob('cat');
      process.stderr;
      try { for (;;) require('fs').openSync('/dev/null'); } catch {}
      job.release(); process.exit()`;
    const limited = ['-c', 'ulimit -n 256; exec "$0" -e "$1"', process.execPath, script];
    const host = startApplication(context, 'sh', limited, { cwd: packageRoot });
    expect((await host.finished()).output).toMatch(warning('EMFILE'));
  });
});
