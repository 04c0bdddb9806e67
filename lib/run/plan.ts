import { Slot } from '../binding/index.js';
import { type CapturePlan, isStream } from '../capture/index.js';
import {
  checkAbortSignal,
  checkBoolean,
  checkFunction,
  checkMilliseconds,
  checkOneOf,
  invalidType,
  invalidValue,
  outOfRange,
  warnOnce,
} from '../errors/index.js';
import { isText, largestOutput, type OutputEncoding } from '../output/index.js';
import {
  checkSpawnPermission,
  type Face,
  forNewTerminal,
  isPipe,
  LEFTOVERS,
  planStdio,
  splitArguments,
  toCommand,
  toGuardSettings,
  warnOfIgnored,
} from '../request/index.js';
import { ChildContext } from '../runtime/index.js';
import { checkPlain } from './plain.js';
import type { RunOptions } from './types.js';

const DEFAULT_MAX_OUTPUT = 16 * 1024 * 1024;

// Other libraries' names for options of ours. Passed here, they would leave a command unbounded.
const FOREIGN_OPTIONS = {
  cancelSignal: 'signal',
  maxBuffer: 'maxOutput',
  timeoutMs: 'timeout',
  reject: 'check',
} as const;

/** A function that takes `run`'s options. */
export interface RunFace extends Face {
  /** The caller writes to stdin as the command runs. Otherwise stdin ends after `input`. */
  keepsInputOpen?: boolean;
  /** The caller answers its terminal, and says what kind that is. */
  bringsEmulator?: boolean;
}

export const RUN: RunFace = { name: 'run()', leftovers: 'keep-daemons', makesTerminals: true };

export interface RunPlan extends CapturePlan {
  /** The command as the caller named it. */
  name: string;
  options: RunOptions;
  /** It runs in the caller's async context, which the addon's events are outside of. */
  onOutput: RunOptions['onOutput'];
  encoding: OutputEncoding;
  maxOutput: number;
  truncation: NonNullable<RunOptions['truncation']>;
  leftovers: NonNullable<RunOptions['leftovers']>;
}

/** Node's `spawn` takes any object in the place of `args` for the options, and drops the real ones. */
export function splitRunArguments<Options extends RunOptions>(
  file: unknown,
  second: unknown,
  third: unknown,
): ReturnType<typeof splitArguments<Options>> {
  const mayBeOptions = typeof second === 'object' && third === undefined;
  if (!mayBeOptions && !Array.isArray(second ?? [])) {
    throw invalidType('args', 'an instance of Array', second);
  }
  return splitArguments(file, second, third);
}

export function planRun(file: string, second: unknown, third: unknown, face: RunFace): RunPlan {
  const { args, options } = splitRunArguments(file, second, third);
  const { timeout = 0, idleTimeout = 0, leftovers = face.leftovers, encoding = 'utf8' } = options;
  checkMilliseconds('options.timeout', timeout);
  checkMilliseconds('options.idleTimeout', idleTimeout);
  checkOneOf('options.leftovers', leftovers, [...LEFTOVERS, 'wait']);
  checkOutputOptions(options, encoding);
  checkAbortSignal('options.signal', options.signal);
  warnOfForeignOptions(options, face);
  const settings = toGuardSettings(
    { ...options, leftovers: leftovers === 'wait' ? 'keep' : leftovers },
    face,
  );
  const command = toCommand(file, args, options);
  const emulatesTerminal = settings.pseudoTerminal !== undefined && !face.bringsEmulator;
  if (emulatesTerminal) command.env = forNewTerminal(command.env, options.env, 'xterm-256color');
  const plan: RunPlan = {
    ...planStreams(options, face, settings.pseudoTerminal !== undefined),
    command,
    emulatesTerminal,
    settings,
    detached: options.detached === true,
    deadlines: { timeout, idleTimeout, endWithLeader: leftovers === 'keep' },
    watchesPeak: true,
    until: leftovers === 'keep' ? 'exit' : 'end',
    signal: options.signal,
    name: file,
    options,
    onOutput: options.onOutput && new ChildContext().bind(options.onOutput.bind(options)),
    encoding,
    ...planBound(options, encoding),
    leftovers,
  };
  if (!plan.slots.slice(1).some((slot) => slot === Slot.captured || slot === Slot.terminal)) {
    warnOfUncaptured(options, face);
  }
  checkSpawnPermission();
  return plan;
}

function warnOfForeignOptions(options: RunOptions, face: RunFace): void {
  for (const [foreign, ours] of Object.entries(FOREIGN_OPTIONS)) {
    if (Reflect.get(options, foreign) === undefined || options[ours] !== undefined) continue;
    const message = `${face.name} has no option '${foreign}', and ignores it. Use '${ours}'.`;
    warnOnce('PROCGUARD_IGNORED_OPTION', message, foreign);
  }
}

function warnOfUncaptured(options: RunOptions, { name }: RunFace): void {
  warnOfIgnored(options, ['onOutput'], `${name} when no output is captured`);
  if (!options.idleTimeout) return;
  const message = `The option 'idleTimeout' sees only captured output. With none, it acts as 'timeout'.`;
  warnOnce('PROCGUARD_WEAKER_OPTION', message, 'idleTimeout');
}

function checkOutputOptions(options: RunOptions, encoding: OutputEncoding): void {
  const { onOutput, mergeOutput, check, plain } = options;
  if (encoding !== 'buffer' && !Buffer.isEncoding(encoding)) {
    throw invalidValue('options.encoding', "must be a Buffer encoding or 'buffer'", encoding);
  }
  if (onOutput !== undefined) checkFunction('options.onOutput', onOutput);
  if (mergeOutput !== undefined) checkBoolean('options.mergeOutput', mergeOutput);
  if (check !== undefined) checkBoolean('options.check', check);
  checkPlain(plain, encoding);
}

function planBound(
  options: RunOptions,
  encoding: OutputEncoding,
): Pick<RunPlan, 'maxOutput' | 'truncation'> {
  const asked: unknown = options.maxOutput ?? DEFAULT_MAX_OUTPUT;
  if (typeof asked !== 'number') throw invalidType('options.maxOutput', 'of type number', asked);
  if (asked < 0 || !(Number.isInteger(asked) || asked === Number.POSITIVE_INFINITY)) {
    throw outOfRange('options.maxOutput', 'a whole number of bytes, or Infinity', asked);
  }
  const maxOutput = Math.min(asked, largestOutput(encoding));
  const wantsExcerpt = maxOutput === options.maxOutput && isText(encoding);
  const { truncation = wantsExcerpt ? 'mark' : 'fail' } = options;
  checkOneOf('options.truncation', truncation, ['mark', 'fail']);
  return { maxOutput, truncation };
}

function planStreams(
  { stdio, input, mergeOutput }: RunOptions,
  { keepsInputOpen }: RunFace,
  hasTerminal: boolean,
): Pick<CapturePlan, 'entries' | 'slots' | 'input'> {
  const { entries, slots: given } = planStdio(stdio);
  if (given.includes(Slot.ipc) || given.slice(3).some(isPipe)) {
    throw invalidValue(
      'options.stdio',
      "cannot have 'ipc' or extra pipes, which need spawn()",
      stdio,
    );
  }
  if (input !== undefined) checkInput(input);
  if (input !== undefined && !isPipe(given[0])) {
    throw invalidValue('options.stdio', "must leave stdin as 'pipe' when there is input", stdio);
  }
  if (hasTerminal && !given.slice(0, 3).every(isPipe)) {
    throw invalidValue('options.stdio', "must leave 0 to 2 as 'pipe' with a new terminal", stdio);
  }
  const slots = given.map((slot) => (isPipe(slot) ? Slot.captured : slot));
  if (mergeOutput) slots[2] = Slot.sameAsStdout;
  if (hasTerminal) slots.fill(Slot.terminal, 0, 3);
  if (input !== undefined || keepsInputOpen) return { entries, slots, input };
  if (slots[0] === Slot.captured) slots[0] = Slot.ignore;
  // On Windows the end of input is typed with an Enter, which would accept a question's default.
  return { entries, slots, input: hasTerminal && process.platform !== 'win32' ? '' : undefined };
}

function checkInput(input: unknown): void {
  if (typeof input === 'string' || ArrayBuffer.isView(input) || isStream(input)) return;
  const expected = 'of type string or an instance of Uint8Array or Readable';
  throw invalidType('options.input', expected, input);
}
