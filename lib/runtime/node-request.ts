// What node:child_process hands to its native half, once it has checked and expanded a call.
import { nodeBinding } from './host.js';

export interface NodeSlot {
  type: 'ignore' | 'pipe' | 'overlapped' | 'inherit' | 'fd' | 'wrap';
  /** For `'inherit'` and `'fd'`. */
  fd?: number;
  /** For `'wrap'`, a socket that is open. For an asynchronous pipe, one that is still to be. */
  handle?: { fd: number; open(descriptor: number): number };
  ipc?: boolean;
  /** For a synchronous pipe, as the child sees it. */
  readable?: boolean;
  writable?: boolean;
  input?: ArrayBufferView | undefined;
}

export interface NodeRequest {
  file: string;
  /** Starts with argv[0]. */
  args?: unknown[];
  envPairs?: unknown[];
  cwd?: unknown;
  uid?: number | null;
  gid?: number | null;
  detached?: boolean;
  windowsHide?: boolean;
  windowsVerbatimArguments?: boolean;
  stdio: NodeSlot[];
  /** These three are for synchronous calls. */
  timeout?: number | null;
  maxBuffer?: number | null;
  killSignal?: number | null;
}

export interface NodeSyncResult {
  /** In libuv's numbering. */
  error?: number;
  status: number | null;
  signal: NodeJS.Signals | null;
  /** Null if the command never started. */
  output: (Buffer | null)[] | null;
  pid: number;
}

export interface SyncBinding {
  spawn(request: NodeRequest): NodeSyncResult;
}

/** What all three synchronous functions end in. */
export function syncBinding(): SyncBinding | undefined {
  return nodeBinding('spawn_sync');
}
