import type {
  SpawnSyncOptions,
  SpawnSyncOptionsWithBufferEncoding,
  SpawnSyncOptionsWithStringEncoding,
  SpawnSyncReturns,
} from 'node:child_process';
import { Slot } from '../binding/index.js';
import { invalidType, systemError, withCode } from '../errors/index.js';
import {
  checkSpawnPermission,
  checkTimeout,
  type Face,
  type GuardOptions,
  isPipe,
  planStdio,
  type StdioPlan,
  splitArguments,
  toCommand,
  toGuardSettings,
  toKillSignal,
} from '../request/index.js';
import {
  childProcess,
  type NodeRequest,
  type NodeSlot,
  nodeVersion,
  syncBinding,
} from '../runtime/index.js';
import { fallsBackToNode } from '../start/index.js';
import { type BlockingCall, type BlockingResult, runBlocking } from './blocking.js';
import { toMaxBuffer } from './exec-arguments.js';
import type { Bytes } from './exec-types.js';
import { warnOfShellArguments } from './shell-warning.js';

type Options = SpawnSyncOptions & GuardOptions;
type AsText = SpawnSyncOptionsWithStringEncoding & GuardOptions;
type AsBytes = (SpawnSyncOptionsWithBufferEncoding & GuardOptions) | undefined;
type Result = SpawnSyncReturns<string | Bytes>;

const FACE: Face = { name: 'spawnSync()', leftovers: 'keep' };

/** Node's `spawnSync`, guarded, also while it blocks. */
export function spawnSync(file: string, options: AsText): SpawnSyncReturns<string>;
export function spawnSync(file: string, options?: AsBytes): SpawnSyncReturns<Bytes>;
export function spawnSync(file: string, options?: Options): Result;
export function spawnSync(
  file: string,
  args: readonly string[] | undefined,
  options: AsText,
): SpawnSyncReturns<string>;
export function spawnSync(
  file: string,
  args?: readonly string[],
  options?: AsBytes,
): SpawnSyncReturns<Bytes>;
export function spawnSync(file: string, args?: readonly string[], options?: Options): Result;
export function spawnSync(file: string, second?: unknown, third?: unknown): Result {
  const { args, options } = splitArguments<Options & { detached?: boolean }>(file, second, third);
  const command = toCommand(file, args, options);
  warnOfShellArguments(args, options.shell);
  checkTimeout(options.timeout);
  const call: BlockingCall = {
    command,
    timeout: options.timeout ?? 0,
    maxBuffer: toMaxBuffer(options) ?? 0,
    killSignal: toKillSignal(options.killSignal),
    ...planCapture(options.stdio),
    input: toInput(options),
    settings: toGuardSettings(options, FACE),
    detached: options.detached === true,
  };
  checkSpawnPermission();
  if (!fallsBackToNode(call.settings, true))
    return toResult(runBlocking(call), call, options.encoding);
  // The application may have put this very function in the place of Node's.
  const unguarded = syncBinding()?.spawn(toNodeRequest(call));
  if (unguarded) return toResult(unguarded, call, options.encoding);
  return childProcess().spawnSync(file, args as string[], options) as Result;
}

function planCapture(stdio: unknown): StdioPlan {
  if (Array.isArray(stdio) && stdio.includes('ipc')) {
    throw withCode(new Error('IPC cannot be used with synchronous forks'), 'ERR_IPC_SYNC_FORK');
  }
  const { entries, slots } = planStdio(stdio);
  return { entries, slots: slots.map((kind) => (isPipe(kind) ? Slot.captured : kind)) };
}

function toInput({ input, encoding }: Options): ArrayBufferView | undefined {
  if (!input) return undefined;
  if (ArrayBuffer.isView(input)) return input;
  if (typeof input === 'string') return Buffer.from(input, encoding as BufferEncoding);
  const kinds = 'of type string or an instance of Buffer, TypedArray, or DataView';
  throw invalidType('options.stdio[0]', kinds, input);
}

function toNodeRequest({ command, slots, input, ...call }: BlockingCall): NodeRequest {
  const { file, argv, env, cwd, uid, gid, verbatim } = command;
  const { detached, timeout, maxBuffer, killSignal } = call;
  const stdio = slots.map((kind, slot): NodeSlot => {
    if (kind !== Slot.captured) return kind < 0 ? { type: 'ignore' } : { type: 'fd', fd: kind };
    const isInput = slot === 0;
    return { type: 'pipe', readable: isInput, writable: !isInput, ...(isInput && { input }) };
  });
  const how = { cwd, uid, gid, detached, windowsHide: true, windowsVerbatimArguments: verbatim };
  return { file, args: argv, envPairs: env, ...how, stdio, timeout, maxBuffer, killSignal };
}

function toResult(
  { startError, ...raw }: BlockingResult,
  { command: { file, argv } }: BlockingCall,
  encoding: Options['encoding'],
): Result {
  const decode = (bytes: Buffer | null) =>
    encoding && encoding !== 'buffer' ? (bytes?.toString(encoding) ?? null) : bytes;
  const output = raw.output?.map(decode) ?? null;
  const [, stdout, stderr] = output ?? (nodeVersion()[0] < 22 ? [null, null, null] : []);
  const result = { ...raw, output, stdout, stderr };
  if (raw.error === undefined) return result as Result;
  const error = systemError(raw.error, `spawnSync ${file}`);
  if (startError) error.message = startError.message.replace('spawn', 'spawnSync');
  Object.assign(error, { path: file, spawnargs: argv.slice(1) });
  return { ...result, error } as Result;
}
