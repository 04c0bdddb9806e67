import { checkFunction, checkObject, invalidType } from '../errors/index.js';
import {
  type Face,
  type GuardOptions,
  type GuardSettings,
  toGuardSettings,
} from '../request/index.js';
import { isLauncher } from '../start/index.js';

export interface GuardAllOptions extends GuardOptions {
  /** Options for one command, over the others given here. `false` leaves the command to Node. */
  policy?:
    | ((command: { file: string; args: readonly string[] }) => GuardOptions | false | undefined)
    | undefined;
}

/** Undefined for a command that is left to Node. */
export type Policy = (
  file: string,
  args: readonly string[],
  detached: boolean,
) => GuardSettings | undefined;

const FACE: Face = { name: 'guardAll()', leftovers: 'keep' };

export function toPolicy(options: GuardAllOptions): Policy {
  checkObject('options', options);
  const { policy, ...common } = options;
  if (policy !== undefined) checkFunction('options.policy', policy);
  toGuardSettings(common, FACE);
  let isAsking = false;

  // A policy may run a command to make up its mind, and must not be asked about that one.
  const ask = (file: string, args: readonly string[]): GuardOptions | false | undefined => {
    if (isAsking) return undefined;
    isAsking = true;
    try {
      return policy?.({ file, args });
    } finally {
      isAsking = false;
    }
  };
  return (file, args, detached) => {
    const own = ask(file, args);
    // A launcher may become what it opens, and a guarded leader is never spared.
    const isUsers =
      own === undefined && common.spare?.shared !== false && isLauncher([file, ...args]);
    if (own === false || isUsers) return undefined;
    if (own !== undefined && (typeof own !== 'object' || own === null || 'then' in own)) {
      throw invalidType('options.policy()', 'an object of options, false or undefined', own);
    }
    return withDefaults({ ...common, ...own }, detached);
  };
}

function withDefaults(options: GuardOptions, detached: boolean): GuardSettings {
  const hasOwnSession = detached || options.containment === 'group';
  const { terminal = hasOwnSession ? 'none' : 'inherit' } = options;
  return toGuardSettings({ ...options, terminal }, FACE);
}
