import { constants } from 'node:os';
import { expect, test } from 'vitest';
import { scenarioCommand } from '../gauntlet/scenario.mjs';
import { specimen } from '../gauntlet/specimen.mjs';
import { openTerminal } from '../terminal/terminal.mjs';

function rawHost({ procguard, command, signal, listened, report, blockUntil }) {
  process.stdin.setRawMode(true);
  procguard.spawn(...command, { containment: 'group', gracePeriod: 50, stdio: 'ignore' });
  if (listened) process.on(signal, Boolean).off(signal, Boolean);
  report({ pid: process.pid });
  blockUntil();
}

test.for([
  ['SIGINT', false],
  ['SIGTERM', false],
  ['SIGHUP', false],
  ['SIGQUIT', false],
  ['SIGTERM', true],
])(
  'a host in raw mode dies of %s with its terminal restored (once handled: %s)',
  async ([signal, listened], context) => {
    const tree = specimen(context, 'deaf');
    const host = scenarioCommand(rawHost, { command: tree.command, signal, listened }).flat();
    // An interactive shell would restore the modes itself.
    const script = 'ulimit -c 0; echo waiting; read _; "$@"; echo "status=$?"; read _';
    const terminal = openTerminal(context, ['sh', ['-c', script, 'sh', ...host]]);
    await terminal.read('waiting');
    const cooked = terminal.modes();
    terminal.type('\n');
    const pid = await terminal.next('pid');
    await tree.ready();
    expect(terminal.modes()).not.toBe(cooked);

    process.kill(pid, signal);
    expect(Number((await terminal.read(/status=(\d+)\s/))[1])).toBe(
      128 + constants.signals[signal],
    );
    expect(terminal.modes()).toBe(cooked);
    await tree.gone();
  },
);
