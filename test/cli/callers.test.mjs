// Whose end ends the tree of `procguard run`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { familyOf, packageRoot, startApplication } from '../helpers/application.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { CLI } from './helpers.mjs';

const env = { PATH: process.env.PATH, RUNTIME: process.execPath, CLI };
const RUN = '"$RUNTIME" "$CLI" run';
// The `:` keeps any shell from replacing itself with procguard.
const SLEEPER = `${RUN} -- sh -c 'echo "pid $$"; exec sleep 100'; :`;
const printedPid = async (application) => Number((await application.printed(/pid (\d+)\n/))[1]);

if (process.platform !== 'win32') {
  test('npm, although its `sh -c` stays in between', async (context) => {
    const cwd = scratchDirectory(context);
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { start: SLEEPER } }));
    const npmEnv = { ...env, HOME: cwd, npm_config_update_notifier: 'false' };
    const npm = startApplication(context, 'npm', ['start', '--silent'], { cwd, env: npmEnv });
    const pid = await printedPid(npm);
    const family = familyOf(npm.pid);
    expect(family[0].name).toMatch(/sh$/);
    process.kill(npm.pid, 'SIGKILL');
    await untilGone(pid, ...family.map((member) => member.pid));
  });

  test.for(['', 'pidfd'])('that shell itself, with "%s" disabled', async (disabled, context) => {
    const options = { env: { ...env, PROCGUARD_DISABLE: disabled } };
    const shell = startApplication(
      context,
      'sh',
      ['-c', `sh -c '${SLEEPER.replaceAll("'", "'\\''")}'; exec sleep 100`],
      options,
    );
    const pid = await printedPid(shell);
    const [inner] = familyOf(shell.pid);
    process.kill(inner.pid, 'SIGKILL');
    await untilGone(pid);
    expect(isAlive(shell.pid)).toBe(true);
  });

  test('the parent, for leftovers that are kept', async (context) => {
    const script = `${RUN} --leftovers keep -- sh -c 'sleep 100 & echo "pid $!"'; echo "returned $?"; read line`;
    const shell = startApplication(context, 'sh', ['-c', script], { env });
    const pid = await printedPid(shell);
    await shell.printed(/returned 0/);
    expect(isAlive(pid)).toBe(true);
    shell.stdin.end();
    await untilGone(pid);
  });

  test('the real parent, where the preload gives process.ppid another meaning', async (context) => {
    const program = `child_process.spawn(process.execPath, [process.env.CLI, 'run', '--', 'echo', 'ran'], { stdio: 'inherit' })`;
    const options = {
      cwd: packageRoot,
      env: { ...env, NODE_OPTIONS: '--require procguard/register' },
    };
    const host = startApplication(context, process.execPath, ['-e', program], options);
    expect(await host.finished()).toMatchObject({ code: 0, output: 'ran\n' });
  });
}

if (process.platform === 'linux') {
  test.for(['sh -c "$0"', 'nohup sh -c "$0"'])('not the starter of `%s`', async (line, context) => {
    const command = `${RUN} -- sh -c 'echo "pid $$"; read line <fifo; sleep 0.5; echo outlived'; :`;
    const cwd = scratchDirectory(context);
    const starter = startApplication(context, 'sh', ['-c', `mkfifo fifo; ${line}; :`, command], {
      cwd,
      env,
    });
    await printedPid(starter);
    process.kill(starter.pid, 'SIGKILL');
    await untilGone(starter.pid);
    startApplication(context, 'sh', ['-c', 'echo >fifo'], { cwd });
    await starter.printed(/outlived/);
  });
}
