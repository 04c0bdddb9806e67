import { signalProcess } from 'procguard';

/** Commands that end by themselves, and how. */
export const commands = [
  { call: ['true', []], expected: { code: 0, stdout: '' } },
  { call: ['false', []], expected: { code: 1, stdout: '' } },
  { call: ['echo', ['soak']], expected: { code: 0, stdout: 'soak\n' } },
  { call: ['/no/such/program', []], expected: { error: 'ENOENT' } },
];

const bySpawn = ({ api }) => api === 'spawn';

/**
 * Ways to end a tree while its host lives on.
 *   early    It does not wait for the shape to be complete.
 *   options  What the tree is started with.
 */
export const endings = [
  { name: 'stop', end: ({ guard }) => guard.stop() },
  { name: 'stop with SIGKILL', end: ({ guard }) => guard.stop({ killSignal: 'SIGKILL' }) },
  {
    name: 'dispose',
    applies: ({ api }) => api !== 'lasting',
    end: ({ guard }) => guard[Symbol.asyncDispose](),
  },
  { name: 'abort', end: ({ controller }) => controller.abort() },
  { name: 'kill', applies: bySpawn, end: ({ guard }) => guard.kill() },
  { name: 'kill with SIGKILL', applies: bySpawn, end: ({ guard }) => guard.kill('SIGKILL') },
  {
    name: 'stop at once',
    early: true,
    applies: ({ held }) => !held,
    end: ({ guard }) => guard.stop(),
  },
  { name: 'timeout', early: true, applies: ({ held }) => !held, options: { timeout: 5 }, end() {} },
  {
    name: 'leader killed',
    applies: ({ hasLeader }) => hasLeader,
    options: { leftovers: 'stop' },
    end: ({ guard }) => signalProcess(guard.identity, 'SIGKILL'),
  },
  {
    name: 'keeper killed',
    applies: ({ rescuable }) => rescuable,
    end: ({ keeper }) => process.kill(keeper, 'SIGKILL'),
  },
];
