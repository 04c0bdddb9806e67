import { setTimeout as delay } from 'node:timers/promises';
import { wrap } from 'procguard';
import { describe, expect, test } from 'vitest';
import { numbersOf } from '../gauntlet/guarded.mjs';
import { isStopped } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { until } from '../helpers/processes.mjs';
import { BASH, CTRL_C, CTRL_Z, lastStatus, openTerminal, PROMPT } from './terminal.mjs';

const lineOf = ({ command }) =>
  command
    .flat()
    .map((word) => `'${word.replaceAll("'", "'\\''")}'`)
    .join(' ');

function openWrapped(context, command, options) {
  const wrapped = wrap(...command, { gracePeriod: 20, ...options });
  return openTerminal(context, [wrapped.command, wrapped.args]);
}

test('a wrapped command under node-pty gets Ctrl-C, resizes and a hang-up, once each', async (context) => {
  const tree = specimen(context, 'witness');
  const terminal = openWrapped(context, tree.command);
  await tree.ready();
  const actions = [() => terminal.type(CTRL_C), () => terminal.resize(100), () => terminal.kill()];
  for (const [index, act] of actions.entries()) {
    act();
    await tree.logged('signal', index + 1);
    // Leaves time for a second copy, which no event announces.
    await delay(50);
  }
  expect(tree.signals()).toEqual(numbersOf('SIGINT', 'SIGWINCH', 'SIGHUP'));
});

test('a wrapped command with no shell above it is not frozen by Ctrl-Z', async (context) => {
  const terminal = openWrapped(context, [
    'sh',
    ['-c', 'echo reading; read line; echo "read:$line"'],
  ]);
  await terminal.read('reading');
  terminal.type(CTRL_Z);
  await terminal.read(/\^Z/);
  terminal.type('a line\n');
  await terminal.read('read:a line');
});

describe('a wrapped interactive bash', () => {
  test('has job control, and its exit status is reported', async (context) => {
    const tree = specimen(context, 'lone');
    const terminal = openWrapped(context, BASH);
    expect((await terminal.read(new RegExp(`^[^]*?${PROMPT}`)))[0]).not.toMatch(/job control/);
    terminal.type(`${lineOf(tree)}\n`);
    await tree.ready();
    terminal.type(CTRL_Z);
    await terminal.read(/Stopped/);
    await terminal.read(PROMPT);
    terminal.type('fg\n');
    await until(() => !isStopped(tree.leader));
    terminal.type(CTRL_C);
    expect(await lastStatus(terminal)).toBe(130);
    terminal.type('exit 7\n');
    expect(await terminal.exited).toMatchObject({ exitCode: 7 });
  });

  test.for([
    ['exits', (terminal) => terminal.type('exit\n')],
    ['is closed by kill()', (terminal) => terminal.kill()],
    ['gets SIGKILL', (terminal) => terminal.kill('SIGKILL')],
    ['loses its terminal', (terminal) => terminal.hangUp()],
  ])('leaves no background job when it %s', async ([, end], context) => {
    const trees = ['deaf-child', 'daemon', 'lone'].map((shape) => specimen(context, shape));
    const terminal = openWrapped(context, BASH);
    await terminal.read(PROMPT);
    const [job, daemon, disowned] = trees.map(lineOf);
    terminal.type(`${job} & ${daemon} & ${disowned} & disown\n`);
    await terminal.read(PROMPT);
    for (const tree of trees) await tree.ready();
    end(terminal);
    await terminal.exited;
    for (const tree of trees) await tree.gone();
  });

  function startInHost(context, line, leftovers) {
    const input = { shell: BASH, line, leftovers };
    return startScenario(
      context,
      input,
      ({ procguard, require, shell, line, leftovers, report, go, stay }) => {
        const { command, args } = procguard.wrap(...shell, { gracePeriod: 20, leftovers });
        const pty = require('node-pty').spawn(command, args, {
          env: { ...process.env, HISTFILE: '' },
        });
        pty.onExit(({ exitCode }) => report({ exitCode }));
        pty.write(line);
        go().then(() => pty.write('exit 4\n'));
        stay();
      },
    );
  }

  test('and its jobs end when the host is killed', async (context) => {
    const tree = specimen(context, 'deep');
    const host = startInHost(context, `${lineOf(tree)} &\n`);
    await tree.ready();
    host.kill('SIGKILL');
    await tree.gone();
  });

  test("can leave a server with 'keep', which ends with the host", async (context) => {
    const tree = specimen(context, 'deaf');
    const host = startInHost(context, `nohup ${lineOf(tree)} >/dev/null 2>&1 &\n`, 'keep');
    await tree.ready();
    host.go();
    expect(await host.next('exitCode')).toBe(4);
    // Longer than leftovers are given before a stop.
    await delay(400);
    expect(tree.alive).toBe(true);
    host.kill('SIGKILL');
    await tree.gone();
  });
});
