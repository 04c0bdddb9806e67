import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { expectUnharmed, numbersOf } from '../gauntlet/guarded.mjs';
import { foregroundOf, groupOf, hasTakenItsSignals, isStopped } from '../gauntlet/inspect.mjs';
import { scenarioCommand } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';
import { describeMatrix } from '../helpers/matrix.mjs';
import { until, untilGone } from '../helpers/processes.mjs';
import { CTRL_C, CTRL_Z, lastStatus, openTerminal, PROMPT, startJob } from './terminal.mjs';

// Starts a command on the host's terminal in one of several ways, and then echoes a line of input.
async function relaunch({ procguard, require, how, command, options, handlesCtrlC, report, once }) {
  const plainSpawn = require('node:child_process').spawn;
  const settings = { stdio: 'inherit', gracePeriod: 20, ...options };
  if (handlesCtrlC) process.on('SIGINT', () => {});
  report({ host: process.pid });
  await {
    child_process: () => once(plainSpawn(...command, settings), 'exit'),
    spawn: () => procguard.spawn(...command, settings).exited,
    run: () => procguard.run(...command, settings),
    runSync: () => procguard.runSync(...command, settings),
    wrap() {
      const wrapped = procguard.wrap(...command, { gracePeriod: 20 });
      return once(plainSpawn(wrapped.command, wrapped.args, settings), 'exit');
    },
  }[how]();
  const typed = once(process.stdin, 'data');
  report({ finished: true });
  report({ typed: String(await typed).trim() });
  process.exit(0);
}

async function suspendAndResume(terminal, pids) {
  terminal.type(CTRL_Z);
  await terminal.read(/Stopped/);
  await terminal.read(PROMPT);
  await until(() => pids.every(isStopped), 'the job is stopped');
  terminal.type('fg\n');
  await until(() => !pids.some(isStopped), 'the job runs again');
}

async function expectHostReads(terminal) {
  terminal.type('for the host\n');
  expect(await terminal.next('typed')).toBe('for the host');
}

// child_process is the reference: the others must behave as it does.
describeMatrix(['child_process', 'spawn', 'run', 'runSync', 'wrap'])(
  'on a shared terminal, %s',
  (how, test) => {
    test('gives the child Ctrl-C and resizes, once each', async (context) => {
      const tree = specimen(context, 'witness');
      const terminal = await startJob(
        context,
        { how, command: tree.command, handlesCtrlC: true },
        relaunch,
      );
      await tree.ready();
      const actions = [
        () => terminal.type(CTRL_C),
        () => terminal.resize(100),
        () => terminal.type(CTRL_C),
      ];
      for (const [index, act] of actions.entries()) {
        act();
        await tree.logged('signal', index + 1);
        // Leaves time for a second copy, which no event announces.
        await delay(50);
      }
      expect(tree.signals()).toEqual(numbersOf('SIGINT', 'SIGWINCH', 'SIGINT'));
      await tree.end();
      await terminal.next('finished');
      await expectHostReads(terminal);
    });

    test('suspends and resizes a child that has only its stdout there', async (context) => {
      const tree = specimen(context, 'witness');
      const options = { stdio: ['ignore', 'inherit', 'inherit'] };
      const terminal = await startJob(context, { how, command: tree.command, options }, relaunch);
      const host = await terminal.next('host');
      await tree.ready();
      terminal.resize(100);
      await tree.logged('signal', 1);
      expect(tree.signals()).toEqual(numbersOf('SIGWINCH'));
      await suspendAndResume(terminal, [host, tree.leader]);
      await tree.end();
      await terminal.next('finished');
    });

    test('lets Ctrl-Z and fg work during the command, and after it', async (context) => {
      const command = ['sh', ['-c', 'echo "child=$$"; read line; echo "read:$line"']];
      const terminal = await startJob(context, { how, command }, relaunch);
      const host = await terminal.next('host');
      const child = Number((await terminal.read(/child=(\d+)\r/))[1]);
      await suspendAndResume(terminal, [host, child]);
      terminal.type('for the child\n');
      await terminal.read('read:for the child');
      await terminal.next('finished');
      await suspendAndResume(terminal, [host]);
      await expectHostReads(terminal);
      expect(await lastStatus(terminal)).toBe(0);
    });

    test('is not frozen by Ctrl-Z where no shell could resume it', async (context) => {
      const command = ['sh', ['-c', 'echo reading; read line; echo "read:$line"']];
      const terminal = openTerminal(context, scenarioCommand(relaunch, { how, command }));
      await terminal.read('reading');
      terminal.type(CTRL_Z);
      await terminal.read(/\^Z/);
      terminal.type('for the child\n');
      await terminal.read('read:for the child');
      await terminal.next('finished');
    });
  },
);

// A host that removes its listener at the exit would otherwise die of that Ctrl-C, by signal-exit.
test.for(['child_process', 'spawn', 'run'])(
  'under %s, a busy host hears Ctrl-C before an exit that follows it',
  async (how, context) => {
    const terminal = await startJob(
      context,
      { how },
      async ({ procguard, require, how, report, once }) => {
        const heard = [];
        process.on('SIGINT', () => heard.push('SIGINT'));
        report({ host: process.pid });
        const script = `trap '' INT; echo "child=$$"; exec sleep 600`;
        const command = ['sh', ['-c', script], { stdio: 'inherit' }];
        const ended = {
          child_process: () => once(require('node:child_process').spawn(...command), 'exit'),
          spawn: () => procguard.spawn(...command).exited,
          run: () => procguard.run(...command),
        }[how]();
        // Blocks the event loop until a line is typed.
        require('node:fs').readSync(0, Buffer.alloc(1));
        await ended;
        report({ heard });
      },
    );
    const host = await terminal.next('host');
    const child = Number((await terminal.read(/child=(\d+)\r/))[1]);
    terminal.type(CTRL_C);
    await terminal.read(/\^C/);
    // If both came at once, two of Node's threads would race to report SIGINT and SIGCHLD.
    await until(() => hasTakenItsSignals(host));
    process.kill(child, 'SIGKILL');
    await untilGone(child);
    terminal.type('\n');
    expect(await terminal.next('heard')).toEqual(['SIGINT']);
  },
);

describeMatrix(['spawn', 'run', 'runSync', 'wrap'])(
  'a tree that shares the terminal through %s',
  (how, test) => {
    test('ends when Ctrl-C ends the host', async (context) => {
      const tree = specimen(context, 'deep');
      const terminal = await startJob(context, { how, command: tree.command }, relaunch);
      await tree.ready();
      terminal.type(CTRL_C);
      expect(await lastStatus(terminal)).toBe(130);
      await tree.gone();
    });

    test('ends when the suspended job is killed, and leaves the shell its terminal', async (context) => {
      const tree = specimen(context, 'deep');
      const terminal = await startJob(context, { how, command: tree.command }, relaunch);
      await tree.ready();
      terminal.type(CTRL_Z);
      await terminal.read(/Stopped/);
      terminal.type('kill -KILL %1\n');
      await tree.gone();
      expect(foregroundOf(terminal.pid)).toBe(terminal.pid);
    });
  },
);

test('Ctrl-Z and fg work while a command runs without the terminal', async (context) => {
  const tree = specimen(context, 'lone');
  const input = { how: 'run', command: tree.command, options: { stdio: 'pipe' } };
  const terminal = await startJob(context, input, relaunch);
  const host = await terminal.next('host');
  await tree.ready();
  await suspendAndResume(terminal, [host]);
  await tree.end();
  await terminal.next('finished');
});

describe('after a child that took the foreground and raw mode is killed', () => {
  test.for(['stop', 'SIGKILL', 'killed from outside'])(
    'by %s, the host has its terminal back',
    async (how, context) => {
      const tree = specimen(context, 'usurper');
      const terminal = await startJob(
        context,
        { how, command: tree.command },
        async ({ procguard, command, how, report, once, stay }) => {
          stay();
          const asked = once(process, 'SIGUSR2');
          report({ host: process.pid });
          await asked;
          const askedAgain = once(process, 'SIGUSR2');
          const child = procguard.spawn(...command, { stdio: 'inherit', gracePeriod: 20 });
          await askedAgain;
          if (how === 'stop') child.stop();
          else if (how === 'SIGKILL') child.kill('SIGKILL');
          else process.kill(child.pid, 'SIGKILL');
          report({ exited: await child.exited });
          report({ typed: String(await once(process.stdin, 'data')).trim() });
        },
      );
      const host = await terminal.next('host');
      const before = terminal.modes();
      process.kill(host, 'SIGUSR2');
      await tree.ready();
      expect(foregroundOf(host)).toBe(tree.leader);
      expect(terminal.modes()).not.toBe(before);

      process.kill(host, 'SIGUSR2');
      await terminal.next('exited');
      expect(foregroundOf(host)).toBe(groupOf(host));
      expect(terminal.modes()).toBe(before);
      await expectHostReads(terminal);
    },
  );

  test.concurrent.for(['run', 'runSync'])(
    'by the timeout of %s, the host has its terminal back',
    async (how, context) => {
      const tree = specimen(context, 'usurper');
      const terminal = await startJob(
        context,
        { how, command: tree.command, options: { timeout: ONCE_READY } },
        relaunch,
      );
      await terminal.next('finished');
      expect(tree.events('ready')).toHaveLength(1);
      await expectHostReads(terminal);
    },
  );
});

test("stopping a child on the terminal spares the rest of the host's group", async (context) => {
  const [tree, bystander] = [specimen(context, 'deaf-child'), specimen(context, 'witness')];
  const input = { command: tree.command, bystander: bystander.command };
  const terminal = await startJob(
    context,
    input,
    ({ procguard, require, command, bystander, report }) => {
      process.once('SIGUSR2', async () => {
        child.signalTree('SIGWINCH');
        report({ stopped: (await child.stop()).stopped.length });
      });
      report({ host: process.pid });
      require('node:child_process').spawn(...bystander, { stdio: 'inherit' });
      const child = procguard.spawn(...command, { stdio: 'inherit', gracePeriod: 20 });
    },
  );
  const host = await terminal.next('host');
  await Promise.all([tree.ready(), bystander.ready()]);
  process.kill(host, 'SIGUSR2');
  expect(await terminal.next('stopped')).toBe(2);
  await expectUnharmed(bystander);
});
