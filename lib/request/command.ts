import type { SpawnOptions } from 'node:child_process';
import {
  checkBoolean,
  checkObject,
  checkString,
  invalidType,
  invalidValue,
  outOfRange,
  withCode,
} from '../errors/index.js';
import { mayStartProcesses, nodeVersion, permissionFlagsFor } from '../runtime/index.js';
import { checkArguments, checkNoNul, toPath } from './argument-checks.js';

/** What to execute, after the `shell` option has had its say. */
export interface Command {
  file: string;
  /** Starts with argv[0]. */
  argv: string[];
  /** `NAME=value` pairs. */
  env: string[];
  cwd: string | undefined;
  uid: number | undefined;
  gid: number | undefined;
  /** On Windows, the caller has quoted the arguments. */
  verbatim: boolean;
}

type CommandOptions = Pick<
  SpawnOptions,
  | 'cwd'
  | 'env'
  | 'argv0'
  | 'uid'
  | 'gid'
  | 'shell'
  | 'detached'
  | 'windowsHide'
  | 'windowsVerbatimArguments'
>;

/** Sorts out `(file, args?, options?)`. The options come back as a copy of their own properties. */
export function splitArguments<Options extends object>(
  file: unknown,
  second: unknown,
  third: unknown,
): { args: readonly unknown[]; options: Options } {
  checkString('file', file);
  checkNoNul('file', file);
  if (file === '') throw invalidValue('file', 'cannot be empty', file);
  const argsOmitted = second !== undefined && second !== null && !Array.isArray(second);
  if (argsOmitted && typeof second !== 'object')
    throw invalidType('args', 'of type object', second);
  const args = Array.isArray(second) ? second : [];
  checkArguments('args', args);
  const options = argsOmitted ? second : third;
  if (options !== undefined) checkObject('options', options);
  return { args, options: ownCopy(options) as Options };
}

/** A polluted `Object.prototype` must not be able to supply `shell` or `env`. */
export function ownCopy<T extends object>(options: T | null | undefined): T {
  return Object.assign(Object.create(null), options);
}

export function toCommand(
  file: string,
  args: readonly unknown[],
  options: CommandOptions,
): Command {
  const cwd = isGiven(options.cwd) ? toPath('options.cwd', options.cwd) : undefined;
  checkCommandOptions(options);
  const call = options.shell
    ? throughShell(options.shell, [file, ...args].join(' '))
    : { file, args: Array.from(args, String), verbatim: false };
  const argv = [options.argv0 ?? call.file, ...call.args];
  return {
    file: call.file,
    argv,
    env: withPermissionFlags(toEnvironment(options.env), argv),
    cwd: cwd || undefined,
    uid: options.uid ?? undefined,
    gid: options.gid ?? undefined,
    verbatim: call.verbatim || options.windowsVerbatimArguments === true,
  };
}

/** The addon is no way around Node's permission model. */
export function checkSpawnPermission(): void {
  if (!mayStartProcesses()) {
    throw withCode(new Error('Access to this API has been restricted'), 'ERR_ACCESS_DENIED');
  }
}

function isGiven<T>(value: T | null | undefined): value is T {
  return value !== undefined && value !== null;
}

function checkCommandOptions(options: CommandOptions): void {
  for (const name of ['detached', 'windowsHide', 'windowsVerbatimArguments'] as const) {
    if (isGiven(options[name])) checkBoolean(`options.${name}`, options[name]);
  }
  for (const name of ['uid', 'gid'] as const) {
    const id = options[name];
    const isInt32 = typeof id === 'number' && id === (id | 0);
    if (!isGiven(id) || isInt32) continue;
    const misuse = typeof id === 'number' && nodeVersion()[0] >= 26 ? outOfRange : invalidType;
    throw misuse(`options.${name}`, 'int32', id);
  }
  const { shell, argv0, env } = options;
  // Node would take the characters of 'A=1' for three variables.
  if (env && env !== process.env) checkObject('options.env', env);
  if (isGiven(shell) && typeof shell !== 'boolean' && typeof shell !== 'string') {
    throw invalidType('options.shell', 'one of type boolean or string', shell);
  }
  if (isGiven(argv0)) checkString('options.argv0', argv0);
  checkNoNul('options.shell', shell);
  checkNoNul('options.argv0', argv0);
}

function throughShell(
  shell: string | true,
  line: string,
): { file: string; args: string[]; verbatim: boolean } {
  const file = shell === true ? defaultShell() : shell;
  const isCmd = process.platform === 'win32' && /(^|\\)cmd(\.exe)?$/i.test(file);
  return { file, args: isCmd ? ['/d', '/s', '/c', `"${line}"`] : ['-c', line], verbatim: isCmd };
}

function defaultShell(): string {
  if (process.platform === 'win32') return process.env.comspec || 'cmd.exe';
  return process.platform === 'android' ? '/system/bin/sh' : '/bin/sh';
}

function toEnvironment(given: NodeJS.ProcessEnv | undefined): string[] {
  const env = given || process.env;
  const pairs: string[] = [];
  for (const name of variableNames(env)) {
    const value = env[name];
    if (value === undefined) continue;
    const pair = `${name}=${value}`;
    if (pair.includes('\0')) {
      checkNoNul(`options.env['${name}']`, name);
      checkNoNul(`options.env['${name}']`, String(value));
    }
    pairs.push(pair);
  }
  const coverage = given && !('NODE_V8_COVERAGE' in given) && process.env.NODE_V8_COVERAGE;
  if (coverage) pairs.push(`NODE_V8_COVERAGE=${coverage}`);
  return pairs;
}

function withPermissionFlags(env: string[], argv: string[]): string[] {
  const prefix = 'NODE_OPTIONS=';
  const given = env.find((pair) => pair.startsWith(prefix));
  const flags = permissionFlagsFor(argv, given?.slice(prefix.length));
  return flags ? [...env.filter((pair) => pair !== given), prefix + flags] : env;
}

// Inherited properties count, as they do in Node.
function variableNames(env: NodeJS.ProcessEnv): string[] {
  // Enumerating process.env asks the OS twice more about each variable, and takes three times as long.
  const isLive = env === process.env;
  const names = isLive ? Object.getOwnPropertyNames(env) : [];
  for (const name in isLive ? Object.getPrototypeOf(env) : env) {
    if (!isLive || !Object.hasOwn(env, name)) names.push(name);
  }
  return names;
}
