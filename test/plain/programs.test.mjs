import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../helpers/application.mjs';
import { need, needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { jobFor, printed, sh, terminal } from '../job/helpers.mjs';

const PYTHON = '/usr/bin/python3';
const onTerminal = ['on a terminal', { terminal }];
const onPipes = ['on pipes', {}];

function needModule(context, name) {
  const { status } = spawnSync(PYTHON, ['-c', `import ${name}`]);
  need(context, status === 0, `Debian's python3-${name} is not installed`);
}

describe.for(sized([onTerminal], [onTerminal, onPipes]))('%s', ([, how]) => {
  /** In a home of its own, and with nothing in its environment that would turn decoration off. */
  function start(context, command, files = {}) {
    const cwd = scratchDirectory(context);
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(join(cwd, name, '..'), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }
    const { PATH } = process.env;
    const env = { PATH, HOME: cwd, LC_ALL: 'C.UTF-8', TERM: 'xterm-256color', FORCE_COLOR: '1' };
    return jobFor(context, command, { ...how, cwd, env });
  }

  /** The whole plain text, of which a reader who follows by cursor must have had each line. */
  async function follow(job) {
    let read = '';
    let from = 0;
    for await (const _ of job) {
      const { text, cursor } = job.read(from, { plain: true });
      read += text;
      from = cursor;
    }
    const { text } = job.read(0, { plain: true });
    const linesOf = (all) => all.split('\n').map((line) => line.trimEnd());
    expect(linesOf(read)).toEqual(expect.arrayContaining(linesOf(text)));
    expect(job.read().text).toMatch(/[^\P{Cc}\r\n\t]|\r[^\n]/u);
    expect(text).not.toMatch(/[^\P{Cc}\n\t]/u);
    return text;
  }

  test('npm install', async (context) => {
    needProgram(context, 'npm');
    const flags = '--offline --no-audit --no-fund --no-update-notifier --progress --color=always';
    const job = start(context, sh(`npm install ${flags} --loglevel=info ./local`), {
      'package.json': '{}',
      'local/package.json': '{ "name": "local", "version": "1.0.0" }',
    });
    expect(await follow(job)).toMatch(/^(npm info .*\n)+\nadded 1 package in \S+\nnpm info ok\s*$/);
  });

  test('git clone', async (context) => {
    needProgram(context, 'git');
    const commit = 'git -c user.name=a -c user.email=a@example.com commit -qm a';
    const script = `git init -qb main a && cd a && for n in $(seq 50); do echo $n >$n; done &&
      git add . && ${commit} && git clone --progress "file://$PWD" ../b`;
    const text = await follow(start(context, sh(script)));
    expect(text.match(/^.*Counting objects.*$/gm)).toEqual([
      'remote: Counting objects: 100% (52/52), done.',
    ]);
    expect(text.match(/^Receiving objects: +\d+%/gm)).toEqual(['Receiving objects: 100%']);
  });

  test('pytest', async (context) => {
    needModule(context, 'pytest');
    const job = start(context, [PYTHON, ['-m', 'pytest', '--color=yes']], {
      'test_a.py': 'def test_good(): pass\ndef test_bad(): assert 1 == 2\n',
    });
    const text = await follow(job);
    expect(text).toMatch(/^collected 2 items *\n\ntest_a\.py \.F +\[100%]$/m);
    expect(text).toMatch(/^E +assert 1 == 2$/m);
  });

  test('nested tqdm, with messages', async (context) => {
    needModule(context, 'tqdm');
    const script = `from tqdm import tqdm, trange
for outer in trange(3, desc='outer', mininterval=0):
    for _ in trange(50, desc='inner', mininterval=0, leave=False): pass
    tqdm.write(f'step {outer}')`;
    const text = await follow(start(context, [PYTHON, ['-uc', script]]));
    expect(text).toMatch(/^step 0\nstep 1\nstep 2\nouter: 100%\|█+\| 3\/3 \[.*]\n$/);
  });

  test('vite, which clears the screen for an error and for a reload', async (context) => {
    const vite = join(packageRoot, 'node_modules/vite/bin/vite.js');
    const job = start(context, [process.execPath, [vite, '--host', '127.0.0.1', '--port', '0']], {
      'vite.config.mjs': `export default { plugins: [{ name: 'a', configureServer({ config }) {
        process.once('SIGUSR2', () => {
          config.logger.error('it broke', { clear: true });
          config.logger.info('reloaded', { clear: true });
        });
      } }] };`,
    });
    await printed(job, /Local: .*\n/);
    process.kill(job.pid, 'SIGUSR2');
    await printed(job, 'reloaded\n');
    await job.stop();
    expect(await follow(job)).toMatch(
      /Local: +http:\/\/127\.0\.0\.1:\d+\/\n(.*\n){0,2}it broke\nreloaded\n/,
    );
  });
});
