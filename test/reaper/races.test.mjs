// Narrow windows in the native code, each held open on purpose.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { spawn } from 'procguard';
import { expect, test } from 'vitest';
import { untilGone } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';
import { compile, projectRoot } from '../identity/specimens.mjs';

const program = (name, flags) => compile('cc', [`test/reaper/fixtures/${name}.c`], flags);

// Runs `body` in a Worker, with procguard's exports and `report`, and ends it at its first report.
async function terminateAtReport(body) {
  const worker = new Worker(
    `const { parentPort } = require('node:worker_threads');
     const report = (value) => parentPort.postMessage(value);
     (${body})({ ...require(${JSON.stringify(projectRoot)}), report });`,
    { eval: true },
  );
  const [value] = await once(worker, 'message');
  await worker.terminate();
  return value;
}

onLinux('races', () => {
  test.for(['tree', 'group'])(
    'a traced leader is heard to exit: %s',
    async (containment, context) => {
      const child = spawn(program('traced'), [], { containment, stdio: 'ignore' });
      const { code } = await child.exited;
      need(context, code !== 77, 'ptrace is forbidden here');
      expect(code).toBe(7);
      expect(await child.ended).toMatchObject({ survivors: [] });
    },
  );

  test('a Worker that waits in runSync can be terminated, and its tree ends', async () => {
    const pid = await terminateAtReport(({ runSync, report }) => {
      const onOutput = (text) => report(Number(text));
      runSync('sh', ['-c', 'echo $$; exec sleep 600'], { onOutput });
    });
    await untilGone(pid);
  });

  test('a Worker can be terminated inside a listener, and its tree ends', async () => {
    const pid = await terminateAtReport(({ run, report }) => {
      const onOutput = (text) => {
        report(Number(text));
        for (;;);
      };
      run('sh', ['-c', 'echo $$; exec sleep 600'], { onOutput });
    });
    await untilGone(pid);
  });

  test('a group that is about to start when the host exits is not left behind', async (context) => {
    const input = { root: projectRoot, preload: program('slow-exit', ['-shared', '-fPIC']) };
    const scenario = async ({ input, childProcess, findProcesses, until }) => {
      const host = `
        const { run } = require(${JSON.stringify(input.root)});
        const start = () => run('sleep', ['600'], { containment: 'group', env: {} });
        start().started.then(({ identity, containment }) => {
          if (identity) require('node:fs').writeSync(1, containment);
          for (let i = 0; i < 100; i++) start();
          process.exit();
        });`;
      const env = { ...process.env, LD_PRELOAD: input.preload, PROCGUARD_DISABLE: 'backstop' };
      const control = childProcess.spawn('sleep', ['600'], { stdio: 'ignore', detached: true });
      const output = childProcess.execFileSync(process.execPath, ['-e', host], { env });
      const sleepers = () => findProcesses({ argv: (words) => words[0] === 'sleep' });
      await until(async () => (await sleepers()).length <= 1, 'none is left');
      const left = (await sleepers()).map(({ pid }) => (pid === control.pid ? 'control' : pid));
      return { started: String(output), left };
    };
    expect(await isolated(context, scenario, { input })).toEqual({
      started: 'group',
      left: ['control'],
    });
  });

  test('a group is not called empty while hidepid hides a member', async (context) => {
    // Root sees through hidepid by its capabilities, and by default through its group.
    const via = shell(`mount -o remount,hidepid=ptraceable /proc &&
      exec setpriv --bounding-set=-all --inh-caps=-all "$@"`);
    const scenario = async ({ input, spawn }) => {
      const child = spawn(input, [], { containment: 'group', gracePeriod: 10 });
      await new Promise((resolve) => child.stdout.once('data', resolve));
      child.stdin.end();
      await child.exited;
      return child.stop();
    };
    const report = await isolated(context, scenario, { input: program('hidden-member'), via });
    // Before Linux 6.9 the group outlasts its members, and all that can be done is to say so.
    expect(report.forced || report.unverified).toBeTruthy();
  });
});
