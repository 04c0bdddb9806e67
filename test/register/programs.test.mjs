// Programs that know nothing of the preload do their work under it, and leave nothing behind.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot, startApplication } from '../helpers/application.mjs';
import { FAMILY, startedBy } from '../helpers/hosts.mjs';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { needProgram } from '../helpers/requirements.mjs';
import { expectToEndWith, makeProject, PRELOAD, startNode } from './project.mjs';

const installed = (path) => join(packageRoot, 'node_modules', path);
const server = (version) => `
  require('node:child_process').spawn('${FAMILY}', { shell: true, stdio: 'inherit' });
  console.log('version ${version} is ' + process.pid);`;

test('execa', async (context) => {
  const project = makeProject(context, {
    'echo.mjs': "process.once('message', (message) => process.send([message]));",
    'app.mjs': `import { execa, execaNode, execaSync } from '${installed('execa/index.js')}';
      const pick = ({ stdout, exitCode, signal, code, timedOut, isCanceled, ipcOutput, shortMessage }) =>
        ({ stdout, exitCode, signal, code, timedOut, isCanceled, ipcOutput, shortMessage });
      const lenient = execa({ reject: false });
      const results = [
        await lenient({ input: 'b\\na' })\`sort\`.pipe\`head -n 1\`,
        await lenient\`sh -c \${'exit 3'}\`,
        await lenient\`procguard-absent\`,
        await lenient({ timeout: 20 })\`sleep 600\`,
        await lenient({ cancelSignal: AbortSignal.timeout(20) })\`sleep 600\`,
        await execaNode({ ipcInput: 'hello', nodeOptions: [] })\`echo.mjs\`,
        execaSync({ input: 'in' })\`cat\`,
      ];
      console.log(JSON.stringify(results.map(pick)));
      await execa('${FAMILY}', { shell: true, stdout: 'inherit' });`,
  });
  const [guarded, plain] = [PRELOAD, []].map((flags) =>
    startNode(context, project, [...flags, 'app.mjs']),
  );
  const results = async (host) => JSON.parse((await host.printed(/^\[.*\]$/m))[0]);
  expect(await results(guarded)).toEqual(await results(plain));
  await expectToEndWith(guarded, await startedBy(guarded));
});

test('concurrently', async (context) => {
  needProgram(context, 'ps');
  const project = makeProject(context, {});
  const concurrently = (flags, ...args) =>
    startNode(context, project, [...flags, installed('.bin/concurrently'), '--no-color', ...args]);
  const failing = ['--kill-others', 'exec sleep 600', 'echo out; exit 3'];
  const [guarded, plain] = await Promise.all(
    [PRELOAD, []].map((flags) => concurrently(flags, ...failing).finished()),
  );
  expect(plain.output).toContain('exited with code SIGTERM');
  expect(guarded).toEqual(plain);

  const host = concurrently(PRELOAD, '--raw', FAMILY, FAMILY);
  await expectToEndWith(host, await startedBy(host, 2));
});

test.for([
  ['nodemon', ['.bin/nodemon', '--no-update-notifier'], 'server.cjs'],
  ['tsx watch', ['.bin/tsx', 'watch', '--clear-screen=false'], 'server.cts'],
])('%s restarts a server when its file changes', async ([, [program, ...args], file], context) => {
  needProgram(context, 'ps');
  const project = makeProject(context, { [file]: server(1) });
  const env = { HOME: project, TMPDIR: project };
  const host = startNode(context, project, [...PRELOAD, installed(program), ...args, file], env);
  const pidOf = async (version) =>
    Number((await host.printed(RegExp(`version ${version} is (\\d+)\n`)))[1]);
  const first = [await pidOf(1), ...(await startedBy(host))];

  // Neither says when it has begun to watch. tsx learns what to watch over its parent's socket.
  let lastWrite = Number.NEGATIVE_INFINITY;
  await until(() => {
    if (!isAlive(first[0])) return true;
    if (performance.now() - lastWrite < 5000) return false;
    writeFileSync(join(project, file), server(2));
    lastWrite = performance.now();
  });
  await untilGone(...first);
  const second = await pidOf(2);
  await expectToEndWith(host, [second, ...(await startedBy(host, 2)).slice(2)]);
});

test.for(['a flag', 'NODE_OPTIONS'])(
  'what an npm script detaches ends with npm, as all else does (%s)',
  async (way, context) => {
    const project = makeProject(context, {
      'package.json': JSON.stringify({ scripts: { start: 'node notifier.cjs' } }),
      'notifier.cjs': `const { spawn } = require('node:child_process');
      const children = [true, false].map((detached) => spawn('sleep', ['600'], { detached, stdio: 'ignore' }));
      for (const child of children) child.unref();
      console.log('started', children.map(({ pid }) => pid).join(' '));`,
    });
    const NODE_OPTIONS = way === 'a flag' ? '' : PRELOAD.join(' ');
    const PATH = `${dirname(process.execPath)}:${process.env.PATH}`;
    const env = { PATH, HOME: project, NODE_OPTIONS, npm_config_update_notifier: 'false' };
    const line = `exec node ${way === 'a flag' ? PRELOAD.join(' ') : ''} "$(command -v npm)" run --offline start`;
    const npm = startApplication(context, 'sh', ['-c', line], { cwd: project, env });
    const children = await startedBy(npm);
    expect(children).toHaveLength(2);
    expect(await npm.finished()).toMatchObject({ code: 0 });
    await untilGone(...children);
  },
);
