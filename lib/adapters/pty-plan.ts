import type { TerminalSize } from '../binding/index.js';
import {
  checkObject,
  checkString,
  invalidType,
  invalidValue,
  outOfRange,
} from '../errors/index.js';
import {
  checkCells,
  checkNoNul,
  forNewTerminal,
  GUARD_OPTIONS,
  ownCopy,
} from '../request/index.js';
import { planRun, type RunFace, type RunPlan } from '../run/index.js';
import type { IPtyForkOptions, PixelSize } from './pty-types.js';

const PTY: RunFace = {
  name: 'spawn() of procguard/pty',
  leftovers: 'keep',
  makesTerminals: true,
  keepsInputOpen: true,
  bringsEmulator: true,
};

export interface PtyPlan extends RunPlan {
  given: IPtyForkOptions;
  size: TerminalSize;
}

/** As in node-pty, an empty or zero value stands for the default. */
export function planPty(file: string, args: unknown, options: unknown): PtyPlan {
  if (options) checkObject('options', options);
  const given = ownCopy(options as IPtyForkOptions);
  const { cwd, env, uid, gid, encoding } = given;
  for (const name of ['flowControlPause', 'flowControlResume'] as const) {
    if (given[name]) checkString(`options.${name}`, given[name]);
  }
  const size = toSize(given.cols || 80, given.rows || 24, 'options.');
  const program = file || (process.platform === 'win32' ? 'cmd.exe' : 'sh');
  const isLine = typeof args === 'string';
  if (isLine && process.platform !== 'win32') {
    throw invalidValue('args', 'may be a string only on Windows', args);
  }
  const runOptions = {
    ...Object.fromEntries(GUARD_OPTIONS.map((name) => [name, Reflect.get(given, name)])),
    ...(isLine && { windowsVerbatimArguments: true, argv0: `"${program}"` }),
    cwd,
    env,
    uid,
    gid,
    encoding: encoding === null ? 'buffer' : encoding || 'utf8',
    terminal: size,
  };
  const plan = planRun(program, isLine ? [args] : (args ?? []), runOptions, PTY);
  const command = { ...plan.command, env: toEnvironment(plan.command.env, given) };
  return { ...plan, command, given, size, watchesPeak: false };
}

/** A size that a front end has computed from pixels may have a fraction. */
export function toSize(columns: unknown, rows: unknown, prefix = ''): TerminalSize {
  const whole = (name: string, value: unknown): number => {
    const cells = typeof value === 'number' ? Math.trunc(value) : value;
    checkCells(prefix + name, cells);
    return cells;
  };
  return { columns: whole('cols', columns), rows: whole('rows', rows) };
}

export function toPixels(size: PixelSize | undefined): PixelSize | undefined {
  if (size === undefined) return undefined;
  checkObject('pixelSize', size);
  const whole = (name: keyof PixelSize): number => {
    const pixels = size[name];
    if (typeof pixels !== 'number')
      throw invalidType(`pixelSize.${name}`, 'of type number', pixels);
    if (pixels >= 0 && pixels < 2 ** 16) return Math.trunc(pixels);
    throw outOfRange(`pixelSize.${name}`, 'from 0 to 65535', pixels);
  };
  return { width: whole('width'), height: whole('height') };
}

function toEnvironment(pairs: string[], { env, name, cwd }: IPtyForkOptions): string[] {
  const term = name || (env ?? process.env).TERM || 'xterm';
  checkString('options.name', term);
  checkNoNul('options.name', term);
  if (process.platform === 'win32') return pairs;
  const others = pairs.filter((pair) => !/^(TERM|PWD)=/.test(pair));
  return [...forNewTerminal(others, env, term), `PWD=${cwd || process.cwd()}`];
}
