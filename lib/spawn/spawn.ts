import type {
  ChildProcessByStdio,
  ChildProcessWithoutNullStreams,
  SpawnOptions,
  SpawnOptionsWithoutStdio,
  SpawnOptionsWithStdioTuple,
  StdioNull,
  StdioPipe,
} from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { NativeTreeEvent } from '../binding/index.js';
import { checkAbortSignal, checkOneOf } from '../errors/index.js';
import { type ExitStatus, toExitStatus } from '../guard/index.js';
import {
  checkSpawnPermission,
  checkTimeout,
  type Face,
  type GuardOptions,
  planStdio,
  splitArguments,
  toCommand,
  toGuardSettings,
} from '../request/index.js';
import type { ChildPlan } from '../start/index.js';
import { ChildLimits, type OnExecTimeout } from './child-limits.js';
import { bindGuard, type GuardedChild } from './guarded-child.js';
import { warnOfShellArguments } from './shell-warning.js';
import { startChild } from './start-child.js';

type Stdio = StdioNull | StdioPipe;
// `any` stays `any`: that is how TypeScript compares these overloads with Node's.
type Piped<Entry, Stream> = unknown extends Entry
  ? Entry & Stream
  : Entry extends StdioPipe
    ? Stream
    : null;
type WithPipes = GuardedChild & ChildProcessWithoutNullStreams;
type WithStdio<In, Out, Err> = GuardedChild &
  ChildProcessByStdio<Piped<In, Writable>, Piped<Out, Readable>, Piped<Err, Readable>>;

const FACE: Face = { name: 'spawn()', leftovers: 'keep' };

/** Node's `spawn`, for a process that cannot outlive the host, nor can anything that it starts. */
export function spawn(file: string, options?: SpawnOptionsWithoutStdio & GuardOptions): WithPipes;
export function spawn<In extends Stdio, Out extends Stdio, Err extends Stdio>(
  file: string,
  options: SpawnOptionsWithStdioTuple<In, Out, Err> & GuardOptions,
): WithStdio<In, Out, Err>;
export function spawn(file: string, options: SpawnOptions & GuardOptions): GuardedChild;
export function spawn(
  file: string,
  args?: readonly string[],
  options?: SpawnOptionsWithoutStdio & GuardOptions,
): WithPipes;
export function spawn<In extends Stdio, Out extends Stdio, Err extends Stdio>(
  file: string,
  args: readonly string[],
  options: SpawnOptionsWithStdioTuple<In, Out, Err> & GuardOptions,
): WithStdio<In, Out, Err>;
export function spawn(
  file: string,
  args?: readonly string[],
  options?: SpawnOptions & GuardOptions,
): GuardedChild;
export function spawn(file: string, second?: unknown, third?: unknown): GuardedChild {
  return spawnWith(undefined, file, second, third);
}

export function spawnWith(
  onExecTimeout: OnExecTimeout | undefined,
  file: string,
  second: unknown,
  third: unknown,
): GuardedChild {
  const { args, options } = splitArguments<SpawnOptions & GuardOptions>(file, second, third);
  const command = toCommand(file, args, options);
  warnOfShellArguments(args, options.shell);
  const { timeout, signal, serialization } = options;
  checkTimeout(timeout);
  checkAbortSignal('options.signal', signal);
  checkOneOf('options.serialization', serialization, [undefined, 'json', 'advanced']);
  const plan: ChildPlan = {
    ...planStdio(options.stdio),
    command,
    serialization,
    settings: toGuardSettings(options, FACE),
    detached: options.detached === true,
    deadlines: timeout
      ? { timeout, idleTimeout: 0, afterStart: true, endWithLeader: onExecTimeout !== undefined }
      : undefined,
  };
  checkSpawnPermission();

  let limits: ChildLimits | undefined;
  let resolveExited: (status: ExitStatus) => void;
  const exited = new Promise<ExitStatus>((resolve) => {
    resolveExited = resolve;
  });
  const onEvent = (event: NativeTreeEvent): void => {
    const { exit, failed } = event;
    if (exit) resolveExited(toExitStatus(exit));
    if (failed) resolveExited({ code: failed.errno, signal: null });
    limits?.accept(event);
  };
  const { child, guard } = startChild(plan, onEvent);
  if (child.pid !== undefined && (timeout || signal)) {
    limits = new ChildLimits(child, {
      timeout,
      signal,
      killSignal: plan.settings.killSignal,
      onExecTimeout,
    });
  }
  return bindGuard(child, { guard, exited, detached: plan.detached });
}
