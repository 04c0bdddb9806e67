import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { startApplication } from '../helpers/application.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';
import { installCopy } from './project.mjs';

const script = fileURLToPath(new URL('two-copies.cjs', import.meta.url));

function startHost(context, action) {
  const projects = [scratchDirectory(context), scratchDirectory(context)];
  for (const project of projects) installCopy(project);
  const host = startApplication(context, process.execPath, [script, ...projects]);
  host.stdin.write(`${action}\n`);
  const pidsWhen = async (word) =>
    (await host.printed(new RegExp(`${word} (\\d+) (\\d+)\n`))).slice(1).map(Number);
  return { ...host, pidsWhen };
}

// Only groups need the reaper in the host, and Windows has none.
if (process.platform !== 'win32') {
  test.for([
    ['nothing', 'SIGINT', [true, true]],
    ['nothing', 'SIGHUP', [true, true]],
    ['stopFirst', 'SIGTERM', [false, true]],
    ['stopSecond', 'SIGTERM', [true, false]],
    ['restartFirst', 'SIGTERM', [true, true]],
    ['listenBriefly', 'SIGTERM', [true, true]],
  ])('after %s, %s to a blocked host ends both', async ([action, signal, alive], context) => {
    const host = startHost(context, action);
    const pids = await host.pidsWhen('done');
    expect(pids.map(isAlive)).toEqual(alive);

    process.kill(host.pid, signal);

    expect(await host.finished()).toMatchObject({ code: null, signal });
    await untilGone(...pids);
  });

  test('an exit ends both', async (context) => {
    const host = startHost(context, 'exit');
    const pids = await host.pidsWhen('started');
    expect((await host.finished()).code).toBe(3);
    await untilGone(...pids);
  });

  test('a host that handles the signal once keeps both until the next', async (context) => {
    const host = startHost(context, 'listen');
    const pids = await host.pidsWhen('done');
    process.kill(host.pid, 'SIGTERM');
    await host.printed(/handled/);
    expect(pids.map(isAlive)).toEqual([true, true]);

    process.kill(host.pid, 'SIGTERM');

    expect((await host.finished()).signal).toBe('SIGTERM');
    await untilGone(...pids);
  });
}
