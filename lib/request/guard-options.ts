import type { NativePolicy, TerminalSize } from '../binding/index.js';
import {
  checkBoolean,
  checkMilliseconds,
  checkOneOf,
  checkString,
  invalidValue,
  warnOnce,
} from '../errors/index.js';
import { STOP_ORDERS, type StopOrder } from '../signal/index.js';
import { toKillSignal } from './argument-checks.js';
import { type Resources, type Spare, toCaps, toSpare, toTerminalSize } from './nested-options.js';

export const LEFTOVERS = ['stop', 'keep-daemons', 'keep', 'release'] as const;
export type Leftovers = (typeof LEFTOVERS)[number];

export interface GuardOptions {
  /**
   * Milliseconds between the polite signal and SIGKILL, exactly, and the longest wait for leftovers.
   * With 0, SIGKILL comes at once. The default is 2000, not counting the time in which a member is
   * saving, and a minute for leftovers.
   */
  gracePeriod?: number | undefined;
  /** The polite signal of this guard's stops. Default SIGTERM. */
  killSignal?: NodeJS.Signals | number | undefined;
  /**
   * With `'parents-first'`, the default, a process that survives SIGTERM gets the chance to stop its
   * own children before they are signalled. `'together'` signals everybody at once.
   */
  stopOrder?: StopOrder | undefined;
  /** By default `'tree'`, or `'group'` with a warning where that cannot be had. */
  containment?: 'tree' | 'group' | undefined;
  /**
   * With `'none'` the child has a session of its own, and cannot open `/dev/tty`. That is the
   * default, unless the child's stdin or stdout is the host's terminal.
   */
  terminal?: 'none' | 'inherit' | undefined;
  /** What becomes of descendants that outlive the leader. Default `'keep'`: running, and guarded. */
  leftovers?: Leftovers | undefined;
  /** Who is let go, with their descendants, when the tree ends. By default shared programs. */
  spare?: Spare | undefined;
  /** Caps on the whole tree. One that is exceeded gets it SIGKILL. */
  resources?: Resources | undefined;
  /** On macOS, the child answers for its own privacy prompts. */
  disclaim?: boolean | undefined;
  /** Your own name for the guard, to know it by in `reaper.list()`. */
  label?: string | undefined;
}

export const GUARD_OPTIONS: readonly (keyof GuardOptions)[] = [
  'gracePeriod',
  'killSignal',
  'stopOrder',
  'containment',
  'terminal',
  'leftovers',
  'spare',
  'resources',
  'disclaim',
  'label',
];

/** How one public function reads the guard's options. */
export interface Face {
  /** For messages, as in `'run()'`. */
  name: string;
  leftovers: Leftovers;
  /** How long leftovers are waited for, in place of what follows from the grace period. */
  longestLinger?: number;
  /** It takes `terminal: { columns, rows }`. */
  makesTerminals?: boolean;
  /** The options that it cannot honour. Each draws one warning. */
  ignores?: readonly (keyof GuardOptions)[];
}

export interface GuardSettings extends GuardOptions {
  killSignal: number;
  leftovers: Leftovers;
  longestLinger?: number | undefined;
  spare: NativePolicy['spare'];
  /** Undefined if nothing is capped. */
  resources?: NativePolicy['resources'];
  pseudoTerminal?: TerminalSize | undefined;
}

export function toGuardSettings(
  options: Omit<GuardOptions, 'terminal'> & { terminal?: GuardOptions['terminal'] | TerminalSize },
  face: Face,
): GuardSettings {
  const { gracePeriod, leftovers = face.leftovers } = options;
  const { stopOrder, containment, disclaim, label } = options;
  if (gracePeriod !== undefined) checkMilliseconds('options.gracePeriod', gracePeriod);
  checkOneOf('options.leftovers', leftovers, LEFTOVERS);
  if (stopOrder !== undefined) checkOneOf('options.stopOrder', stopOrder, STOP_ORDERS);
  if (containment !== undefined) checkOneOf('options.containment', containment, ['tree', 'group']);
  if (disclaim !== undefined) checkBoolean('options.disclaim', disclaim);
  if (label !== undefined) checkString('options.label', label);
  const settings = {
    gracePeriod,
    killSignal: toKillSignal(options.killSignal),
    leftovers,
    longestLinger: face.longestLinger,
    stopOrder,
    containment,
    ...toTerminal(options.terminal, containment, face),
    spare: toSpare(options.spare),
    resources: toCaps(options.resources),
    disclaim,
    label,
  };
  if (face.ignores) warnOfIgnored(options, face.ignores, face.name);
  return settings;
}

/** Whether the leader's exit begins a stop of some that it leaves. */
export function stopsLeftovers({ leftovers }: GuardSettings): boolean {
  return leftovers === 'stop' || leftovers === 'keep-daemons';
}

/** One warning for each of `names` that is given, although `by` cannot honour it. */
export function warnOfIgnored(options: object, names: readonly string[], by: string): void {
  for (const name of names) {
    if (Reflect.get(options, name) === undefined) continue;
    const message = `The option '${name}' has no effect on ${by}.`;
    warnOnce('PROCGUARD_IGNORED_OPTION', message, `${by} ${name}`);
  }
}

function toTerminal(
  terminal: GuardOptions['terminal'] | TerminalSize,
  containment: GuardOptions['containment'],
  face: Face,
): Pick<GuardSettings, 'terminal' | 'pseudoTerminal'> {
  if (typeof terminal === 'object' && terminal !== null) {
    if (face.makesTerminals) {
      return { terminal: 'none', pseudoTerminal: toTerminalSize('options.terminal', terminal) };
    }
    const reason = `must be 'none' or 'inherit' for ${face.name}: a new terminal takes run(), runSync() or startJob()`;
    throw invalidValue('options.terminal', reason, terminal);
  }
  if (terminal !== undefined) checkOneOf('options.terminal', terminal, ['none', 'inherit']);
  if (containment === 'group' && terminal === 'inherit') {
    const reason = "must be 'none' with containment 'group', which takes a session of its own";
    throw invalidValue('options.terminal', reason, terminal);
  }
  return { terminal };
}
