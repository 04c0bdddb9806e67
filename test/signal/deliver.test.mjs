import { constants } from 'node:os';
import { identify, signalGroup, signalProcess } from 'procguard';
import { describe, expect, test } from 'vitest';
import { signalName, signalNumber } from '../../lib/signal/signal-names.ts';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { isolated, onLinux, shell } from '../identity/scenario.mjs';
import { start } from '../identity/specimens.mjs';

describe('signal names', () => {
  test('round-trip', () => {
    for (const number of Object.values(constants.signals)) {
      expect(constants.signals[signalName(number)]).toBe(number);
      expect(signalNumber(signalName(number).toLowerCase())).toBe(number);
    }
  });

  test.for([
    'SIGNOPE',
    'TERM',
    'constructor',
    '',
    '9',
    -9,
    1.5,
    65,
    'SIGRTMIN+31',
    null,
    undefined,
  ])('%j is no signal', (signal) => {
    const error = expect.objectContaining({ name: 'TypeError', code: 'ERR_UNKNOWN_SIGNAL' });
    expect(() => signalNumber(signal)).toThrow(error);
  });
});

onLinux('signals', () => {
  test('real-time ones have names', () => {
    expect([34, 35].map(signalName)).toEqual(['SIGRTMIN', 'SIGRTMIN+1']);
    expect(signalNumber('SIGRTMIN+1')).toBe(35);
  });

  test.for(['SIGHUP', 1])(
    'signalProcess sends %j to that process alone',
    async (signal, context) => {
      const { pid, others, exited } = await start(context, ['fan', 1]);
      const identity = identify(pid);
      expect(signalProcess(identity, 0)).toBe('sent');
      expect(signalProcess(identity, signal)).toBe('sent');
      expect(await exited).toBe('SIGHUP');
      expect(isAlive(others[0])).toBe(true);
      expect(signalProcess(identity, signal)).toBe('gone');
    },
  );

  test('signalGroup reaches the whole group', async (context) => {
    const { pid, others, exited } = await start(context, ['fan', 3]);
    const leader = identify(pid);
    expect(signalGroup(leader, 'SIGTERM')).toBe('sent');
    expect(await exited).toBe('SIGTERM');
    await untilGone(...others);
    expect(signalGroup(leader, 'SIGTERM')).toBe('gone');
  });

  test.for([
    ['a shell leads the group', shell('setsid sh -c \'"$@"; exit $?\' sh "$@"; exit $?')],
    ['the caller leads the group', shell('setsid "$@"; exit $?')],
  ])('the caller and its group are protected when %s', async ([, via], context) => {
    const result = await isolated(
      context,
      async ({ identify, signalGroup, signalProcess, processInfo, launch, isAlive }) => {
        const { pid, others } = await launch(['fan', 1]);
        const { pgid } = await processInfo(process.pid);
        return {
          self: signalProcess(identify(process.pid), 'SIGKILL'),
          groupOne: signalGroup(identify(1), 'SIGKILL'),
          ownGroup: signalGroup(identify(pgid), 'SIGKILL'),
          follower: signalGroup(identify(others[0]), 'SIGKILL'),
          alive: [pid, ...others].every(isAlive),
        };
      },
      { via },
    );
    expect(Object.values(result)).toEqual([...Array(4).fill('protected'), true]);
  });
});
