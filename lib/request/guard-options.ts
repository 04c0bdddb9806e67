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
   * Milliseconds from `killSignal` to SIGKILL, and the longest wait for leftovers that are at work.
   * It is exact, from 0 (SIGKILL at once) to 2 ** 31 - 1.
   *
   * By default leftovers get a minute, and a stop gets 2000. That clock pauses, for up to a minute,
   * while a member writes about 1 MiB a second to disk. For `kill()` it also pauses while the
   * leader lives, unless that is a shell or ignores SIGTERM.
   */
  gracePeriod?: number | undefined;
  /** What this guard's stops send first, also at the host's end. Default SIGTERM. */
  killSignal?: NodeJS.Signals | number | undefined;
  /**
   * With `'parents-first'`, the default, a member gets SIGTERM only once no ancestor lives that
   * might stop it, which is any that does not ignore SIGTERM. A shell is given one second for that.
   * A member that reads a pipe also waits until its input has ended and the tree has finished its
   * work. One that drops its handler meanwhile, as with `process.once`, has had the signal from its
   * parent, and gets ours just before SIGKILL.
   *
   * `'together'` signals everybody at once.
   */
  stopOrder?: StopOrder | undefined;
  /**
   * By default `'tree'`, or `'group'` with a warning where that cannot be had. `guard()` refuses
   * `'tree'`, and `terminal: 'inherit'` cannot go with `'group'`.
   *
   * A `'group'` has no keeper. Its timeouts and caps wait while the host is suspended, and on Linux
   * a crash of the host takes its spared members along. On a pseudo-terminal, its leader's exit
   * hangs up the leftovers, and Ctrl-Z does nothing.
   */
  containment?: 'tree' | 'group' | undefined;
  /**
   * With `'none'` the child has a session of its own, and cannot open `/dev/tty`. That is the
   * default, unless the child's stdin or stdout is the host's terminal. With `'inherit'` it is in
   * the host's process group, and the host's SIGINT listeners run before it learns of an exit that
   * Ctrl-C caused.
   */
  terminal?: 'none' | 'inherit' | undefined;
  /**
   * What becomes of descendants that outlive the leader. Default `'keep'`: running, and guarded.
   *
   * `'stop'` and `'keep-daemons'` first wait for 250 ms with no output, no wait for a disk and less
   * than 5% of a processor. They wait for two seconds of that if a member reads a pipe whose input
   * has ended, as `sort` does. A synchronous function returns only after that stop.
   */
  leftovers?: Leftovers | undefined;
  /**
   * Who is let go, with their descendants, when the tree ends. By default shared programs.
   *
   * A daemon takes a moment to detach, so while a member may yet be spared, a stop waits until 250
   * ms after the leader's exit. One whose parent has exited and whose descriptors are hidden is
   * judged by its session alone.
   */
  spare?: Spare | undefined;
  /**
   * Caps on the whole tree. One that is exceeded gets it SIGKILL. They are checked more often near
   * the cap, and a total is confirmed before it kills.
   *
   * The pages of a setuid or undumpable member cannot be read. Among several such, only the most
   * shared memory of any one counts, and a fork counts with what it has gained since it was first
   * seen.
   */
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
