// Every way to load the preload, judged by what is left after SIGKILL of the host.
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { installCopy } from '../bundling/project.mjs';
import { packageRoot, startApplication } from '../helpers/application.mjs';
import { FAMILY, PERMISSION_FLAGS, runHost, startedBy } from '../helpers/hosts.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { sized } from '../helpers/tiers.mjs';
import { runtimes } from '../runtimes/runtimes.mjs';
import { expectToEndWith, makeProject, PRELOAD, startNode } from './project.mjs';

const START_TWO = `
  spawn('${FAMILY}', { shell: true, stdio: 'inherit' });
  execSync('${FAMILY}', { stdio: 'inherit' });`;
// The functions are taken before anything is hooked.
const commonJs = (first = '') =>
  `const { spawn, execSync } = require('node:child_process'); ${first}; ${START_TWO}`;
const esModule = (first) =>
  `import { spawn, execSync } from 'node:child_process'; ${first}; ${START_TWO}`;

const files = {
  'plain.cjs': commonJs(),
  'requires.cjs': commonJs("require('procguard/register')"),
  'imports.mjs': esModule("import 'procguard/register'"),
  'calls.mjs': esModule("import { guardAll } from 'procguard'; guardAll()"),
  'worker.cjs': "new (require('node:worker_threads').Worker)('./plain.cjs')",
};

test('without it, the children outlive the host', async (context) => {
  const host = startNode(context, makeProject(context, files), ['plain.cjs']);
  const pids = await startedBy(host, 2);
  process.kill(host.pid, 'SIGKILL');
  await untilGone(host.pid);
  expect(pids.map(isAlive)).toEqual([true, true, true, true]);
});

test.for([
  ['--import', [...PRELOAD, 'plain.cjs']],
  ['--require', ['--require', 'procguard/register', 'plain.cjs']],
  ['--import in NODE_OPTIONS', ['plain.cjs'], PRELOAD.join('=')],
  ['-r in NODE_OPTIONS', ['plain.cjs'], '-r procguard/register'],
  ['require', ['requires.cjs']],
  ['import', ['imports.mjs']],
  ['guardAll', ['calls.mjs']],
  ['a flag, in a Worker', ['--require', 'procguard/register', 'worker.cjs']],
  ['all at once', [...PRELOAD, '-r', './node_modules/procguard/dist/register.js', 'calls.mjs']],
])('through %s', async ([, args, NODE_OPTIONS], context) => {
  const host = startNode(context, makeProject(context, files), args, { NODE_OPTIONS });
  await expectToEndWith(host, await startedBy(host, 2));
  expect((await host.finished()).output).toMatch(/^(started \d+ \d+\n){2}$/);
});

test('loaded afresh and by a second copy, it still gives a child one keeper', async (context) => {
  const other = scratchDirectory(context);
  installCopy(other);
  const project = makeProject(context, {
    'app.cjs': commonJs(`
      require('procguard/register');
      for (const file in require.cache) delete require.cache[file];
      require('procguard/register');
      require('${other}/node_modules/procguard/dist/register.js');
      require('${other}/node_modules/procguard').guardAll();
      process.stdout.write(execSync('cut -d " " -f 4 /proc/$PPID/stat'))`),
  });
  const host = startNode(context, project, ['app.cjs']);
  const [, grandparent] = await host.printed(/^ *(\d+)\n/);
  expect(Number(grandparent)).toBe(host.pid);
  await expectToEndWith(host, await startedBy(host, 2));
});

test.for([
  ['imports.mjs', false],
  ['calls.mjs', true],
])('%s in a bundle (minified: %s)', async ([entry, minify], context) => {
  const [project, out] = [makeProject(context, files), scratchDirectory(context)];
  const outfile = join(out, 'bin', 'app.cjs');
  buildSync({
    entryPoints: [join(project, entry)],
    bundle: true,
    platform: 'node',
    minify,
    outfile,
  });
  const binaries = `prebuilds/${process.platform}-${process.arch}`;
  cpSync(join(packageRoot, binaries), join(out, binaries), { recursive: true });
  const host = startNode(context, out, [outfile]);
  await expectToEndWith(host, await startedBy(host, 2));
});

test.for([
  ['execArgv', PRELOAD],
  ['execArgv, in one word', ['--require=procguard/register']],
  ['NODE_OPTIONS', [], '--no-deprecation --import "procguard/register"'],
])('a fork in another folder inherits it through %s', async ([, flags, NODE_OPTIONS], context) => {
  const project = makeProject(context, {
    ...files,
    // The fork is left to Node, so that only its own preload can end its children.
    'forks.cjs': `require('procguard').guardAll({ policy: () => false });
      const { pid } = require('node:child_process').fork(__dirname + '/plain.cjs', { cwd: '/' });
      console.log('fork', String(pid));`,
  });
  const host = startNode(context, project, [...flags, 'forks.cjs'], { NODE_OPTIONS });
  const pid = Number((await host.printed(/fork (\d+)/))[1]);
  await expectToEndWith({ pid }, await startedBy(host, 2));
});

const ECHO_THRICE = `require('procguard/register');
  const { execSync, spawn } = require('node:child_process');
  process.stdout.write(execSync('echo one') + execSync('echo two'));
  spawn('echo', ['three'], { stdio: 'inherit' });`;

function expectOneWarning({ status, stdout, stderr }, reason) {
  expect({ status, stdout }).toEqual({ status: 0, stdout: 'one\ntwo\nthree\n' });
  expect(stderr.match(/PROCGUARD_\w+(?=\])/g)).toEqual(['PROCGUARD_NOT_HOOKED']);
  expect(stderr).toMatch(reason);
}

test('with no addon, it warns once and the application runs', () => {
  expectOneWarning(runHost(ECHO_THRICE, { flags: ['--no-addons'] }), /not guarded/);
  const called = `require('procguard').guardAll(); ${ECHO_THRICE}`;
  expectOneWarning(runHost(called, { flags: ['--no-addons'] }), /not guarded/);
});

test('under the permission model, it says that the synchronous functions are out of reach', () => {
  const flags = [...PERMISSION_FLAGS, '--allow-child-process'];
  expectOneWarning(runHost(ECHO_THRICE, { flags }), /execSync.*not guarded/);
});

test('if the package is removed before the first start, it says so', (context) => {
  const cwd = scratchDirectory(context);
  installCopy(cwd);
  const script = ECHO_THRICE.replace(';', "; fs.rmSync('node_modules', { recursive: true });");
  expectOneWarning(runHost(script, { cwd }), /cannot be read/);
});

test('if it is removed after the first start, later ones are guarded', async (context) => {
  const cwd = scratchDirectory(context);
  installCopy(cwd);
  const script = commonJs("execSync('true'); console.log('ready'); fs.readFileSync(0)");
  const host = startNode(context, cwd, [...PRELOAD, '-e', script], {
    XDG_CACHE_HOME: cwd,
    HOME: cwd,
  });
  await host.printed(/ready/);
  rmSync(join(cwd, 'node_modules'), { recursive: true });
  host.stdin.end();
  await expectToEndWith(host, await startedBy(host, 2));
});

test.for(sized([], runtimes))(
  'in $name, it warns once and the application runs',
  async (runtime, context) => {
    const project = makeProject(context, { 'package.json': '{}', 'app.cjs': ECHO_THRICE });
    const [file, ...args] = [...runtime.command, 'app.cjs'];
    const env = { ...process.env, ...runtime.env, NO_COLOR: '1' };
    const { code, output } = await startApplication(context, file, args, {
      cwd: project,
      env,
    }).finished();
    expect([code, output.match(/^(one|two|three)$/gm)]).toEqual([0, ['one', 'two', 'three']]);
    expect(output.match(/Child processes are not guarded/g)).toHaveLength(1);
  },
);
