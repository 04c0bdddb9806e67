import { addon, isFailure, tryKeeperPath, unreadableError } from '../binding/index.js';
import {
  type Face,
  type GuardOptions,
  type GuardSettings,
  splitArguments,
  toGuardSettings,
  toWrappedCommand,
  warnOfIgnored,
} from '../request/index.js';
import { signalNumber } from '../signal/index.js';
import { checkEnforceable } from './enforcement.js';
import { spareFor } from './launchers.js';

export type WrapOptions = Pick<
  GuardOptions,
  'gracePeriod' | 'killSignal' | 'stopOrder' | 'leftovers' | 'spare' | 'resources'
>;

// Whoever spawns the wrapper decides on the terminal, and there is no guard to label.
const WRAP: Face = {
  name: 'wrap()',
  leftovers: 'stop',
  ignores: ['terminal', 'disclaim', 'label'],
};

/**
 * A command line that any spawner can run in place of `file` and `args`. The tree ends when this
 * process does, or when the wrapper is killed. `leftovers` defaults to `'stop'`.
 */
export function wrap(
  file: string,
  args?: readonly string[],
  options?: WrapOptions,
): { command: string; args: string[] } {
  const given = splitArguments<WrapOptions>(file, args, options);
  const settings = toGuardSettings(given.options, WRAP);
  if (settings.containment === 'group') warnOfIgnored(settings, ['containment'], WRAP.name);
  const words = given.args.map(String);
  const { command, args: terms } = wrapperFor(settings, [file, ...words], process.pid);
  const wrapped = process.platform === 'win32' ? toWrappedCommand(file, words) : [file, ...words];
  return { command, args: [...terms, '--', ...wrapped] };
}

/** The wrapper's command line up to its `--`, as native/common/wrap_arguments.h reads it. */
export function wrapperFor(
  settings: GuardSettings,
  wrapped: readonly string[],
  hostPid: number | undefined,
): { command: string; args: string[] } {
  const host = hostPid === undefined ? undefined : addon().describeHost(hostPid);
  if (host && isFailure(host)) throw unreadableError(`process ${hostPid}`, host);
  const command = tryKeeperPath();
  if (command instanceof Error) throw command;
  checkEnforceable(addon(), settings);
  const { gracePeriod, killSignal, resources } = settings;
  const spare = spareFor(settings, wrapped);
  const values = {
    host: host?.join(':'),
    grace: gracePeriod && Math.ceil(gracePeriod),
    'kill-signal': killSignal === signalNumber('SIGTERM') ? undefined : killSignal,
    leftovers: settings.leftovers,
    'stop-order': settings.stopOrder,
    'max-memory': resources?.memoryBytes,
    'max-processes': resources?.processes,
    'max-cpu': resources?.cpuMs,
  };
  const args = Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `--${name}=${value}`);
  if (!spare.shared) args.push('--no-spare-shared');
  if (spare.daemons) args.push('--spare-daemons');
  if (spare.everyone) args.push('--spare-everyone');
  for (const program of spare.programs) args.push(`--spare=${program}`);
  return { command, args: ['wrap', ...args] };
}
