import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startApplication } from '../helpers/application.mjs';
import { snippetsOf } from '../helpers/docs.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { isFullRun } from '../helpers/tiers.mjs';
import { installCopy, linkTools } from './project.mjs';

function makeProject(context, node = process.execPath) {
  const project = scratchDirectory(context);
  installCopy(project);
  linkTools(project, 'esbuild', 'postject', 'bun');
  writeFileSync(join(project, 'package.json'), '{}');
  cpSync(new URL('app.mjs', import.meta.url), join(project, 'app.mjs'));
  const env = {
    HOME: project,
    PATH: dirname(node) + delimiter + process.env.PATH,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  const shell = (code) => promisify(execFile)('sh', ['-ec', code], { cwd: project, env });
  return { project, shell };
}

/** Follows a recipe, and returns the place to which its `out` was moved. The project is then gone. */
async function follow(context, heading, node) {
  const { project, shell } = makeProject(context, node);
  const steps = snippetsOf('installing.md').filter((snippet) => snippet.heading === heading);
  for (const { language, code } of steps) {
    if (language === 'js') writeFileSync(join(project, 'entry.cjs'), code);
    else await shell(code);
  }
  const out = join(scratchDirectory(context), 'my app');
  renameSync(join(project, 'out'), out);
  rmSync(project, { recursive: true });
  return out;
}

async function expectToGuard(context, out, file, args, setting = '') {
  const env = { HOME: out, PATH: process.env.PATH, PROCGUARD_BINARIES: setting };
  const app = startApplication(context, file, args, { cwd: '/', env });
  const { pids, ...report } = JSON.parse((await app.printed(/^\{.*\}\n/))[0]);
  expect(report).toEqual({
    containment: 'tree',
    guards: 2,
    output: `setting=${setting}\n`,
    job: 'job\n',
    others: ['function', 'function', 'function'],
  });
  expect(pids.map(isAlive)).toEqual([true, true]);
  process.kill(app.pid, 'SIGKILL');
  await untilGone(...pids);
}

/** Some distributions keep Node in a shared library, which cannot be made a single executable. */
function selfContainedNode() {
  const onPath = process.env.PATH.split(delimiter).map((directory) => join(directory, 'node'));
  return [process.execPath, ...onPath].find(
    (file) => existsSync(file) && readFileSync(file).includes('NODE_SEA_FUSE'),
  );
}

// The recipes are for a POSIX shell.
if (process.platform !== 'win32') {
  test('left out of the bundle', async (context) => {
    const out = await follow(context, 'Leave it out of the bundle');
    installCopy(out);
    await expectToGuard(context, out, process.execPath, [join(out, 'bin/app.mjs')]);
  });

  test.for([
    ['A CommonJS bundle', 'bin/app.cjs'],
    ['An ES module bundle', 'bin/app.mjs'],
  ])('%s finds its binaries, or says how it could', async ([heading, bundle], context) => {
    const out = await follow(context, heading);
    const command = [process.execPath, [join(out, bundle)]];
    await expectToGuard(context, out, ...command);

    const moved = join(out, 'moved');
    renameSync(join(out, 'prebuilds'), moved);
    await startApplication(context, ...command).printed(
      /Falling back[\s\S]*set PROCGUARD_BINARIES/,
    );
    await expectToGuard(context, out, ...command, moved);

    installCopy(out);
    await expectToGuard(context, out, ...command);
  });
}

if (process.platform === 'linux' && isFullRun) {
  test('a single executable, on a first and a later run', { timeout: 180_000 }, async (context) => {
    const node = selfContainedNode();
    need(context, node, 'no Node here can be made a single executable');
    const out = await follow(context, 'A Node single executable', node);
    await expectToGuard(context, out, join(out, 'bin/app'), []);
    await expectToGuard(context, out, join(out, 'bin/app'), []);
  });

  test('a Bun executable', async (context) => {
    const out = await follow(context, 'A Bun single executable');
    await expectToGuard(context, out, join(out, 'bin/app'), []);
  });

  test('a Bun executable without its binaries says so on the build machine too', async (context) => {
    const { project, shell } = makeProject(context);
    await shell('npx bun build app.mjs --compile --outfile=app');
    const app = startApplication(context, join(project, 'app'), [], { cwd: project });
    await app.printed(/Falling back[\s\S]*procguard.node: not found/);
  });
}
