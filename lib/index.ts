import type * as node from 'node:child_process';
import * as api from './index.js';
import { childProcess, childProcessClass } from './runtime/index.js';

export type {
  ChildProcessByStdio,
  ChildProcessWithoutNullStreams,
  CommonExecOptions,
  CommonOptions,
  CommonSpawnOptions,
  ExecException,
  ExecFileException,
  ExecFileOptions,
  ExecFileOptionsWithBufferEncoding,
  ExecFileOptionsWithStringEncoding,
  ExecFileSyncOptions,
  ExecFileSyncOptionsWithBufferEncoding,
  ExecFileSyncOptionsWithStringEncoding,
  ExecOptions,
  ExecOptionsWithBufferEncoding,
  ExecOptionsWithStringEncoding,
  ExecSyncOptions,
  ExecSyncOptionsWithBufferEncoding,
  ExecSyncOptionsWithStringEncoding,
  ForkOptions,
  IOType,
  MessageOptions,
  MessagingOptions,
  ProcessEnvOptions,
  PromiseWithChild,
  SendHandle,
  Serializable,
  SerializationType,
  SpawnOptions,
  SpawnOptionsWithoutStdio,
  SpawnOptionsWithStdioTuple,
  SpawnSyncOptions,
  SpawnSyncOptionsWithBufferEncoding,
  SpawnSyncOptionsWithStringEncoding,
  SpawnSyncReturns,
  StdioNull,
  StdioOptions,
  StdioPipe,
  StdioPipeNamed,
} from 'node:child_process';
export type { TerminalSize } from './binding/index.js';
export { ProcguardError, type ProcguardErrorCode } from './errors/index.js';
export { type Containment, type Guard, reaper, type Usage } from './guard/index.js';
export {
  checkIdentity,
  type IdentityStatus,
  identify,
  installedPath,
  type ProcessIdentity,
  sameProcess,
} from './identity/index.js';
export {
  type Job,
  type JobConditions,
  type JobOptions,
  type JobPrompt,
  type JobReadOptions,
  type JobResult,
  type JobScreen,
  type JobText,
  type JobWait,
  startJob,
} from './job/index.js';
export { type GuardAllOptions, guardAll } from './register/index.js';
export type { GuardOptions, Resources, Spare } from './request/index.js';
export {
  type ProbeOptions,
  type ProbeResult,
  probe,
  type RunOptions,
  type RunPromise,
  type RunResult,
  run,
  runSync,
} from './run/index.js';
export {
  type Delivery,
  type ProcessSummary,
  type StopOptions,
  type StopReport,
  signalGroup,
  signalProcess,
  stopProcess,
  type WaitOptions,
  waitForExit,
} from './signal/index.js';
export {
  descendants,
  descendantsSync,
  findProcesses,
  type ListeningPort,
  listeningPorts,
  listProcesses,
  listProcessesSync,
  type PortQuery,
  type ProcessInfo,
  type ProcessQuery,
  processInfo,
  protectedPids,
  type SnapshotOptions,
} from './snapshot/index.js';
export {
  exec,
  execFile,
  execFileSync,
  execSync,
  fork,
  type GuardedChild,
  spawn,
  spawnSync,
} from './spawn/index.js';
export { type Capabilities, capabilities, guard, wrap } from './start/index.js';

export type ChildProcess = node.ChildProcess;
export const ChildProcess: typeof node.ChildProcess = childProcessClass();

// What `require` returns too. As with node:child_process, a test can replace its functions.
const procguard: typeof api = Object.defineProperties(
  { ...api },
  {
    // Loading node:child_process costs a quarter as much as all the rest of this import.
    ChildProcess: { get: () => childProcess().ChildProcess },
    default: { enumerable: false, get: () => procguard },
    __esModule: { value: true },
  },
);
export default procguard;
