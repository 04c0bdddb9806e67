import type { IOType } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Stream } from 'node:stream';
import {
  checkMilliseconds,
  checkObject,
  checkString,
  invalidType,
  outOfRange,
  ProcguardError,
} from '../errors/index.js';
import { GUARD_OPTIONS, type GuardOptions } from '../request/index.js';
import { DEFAULT_GRACE_PERIOD } from '../signal/index.js';
import { type GuardedChild, spawn } from '../spawn/index.js';
import { Connection } from './mcp-connection.js';
import { serverEnvironment } from './mcp-environment.js';
import type { JsonRpcMessage } from './mcp-framing.js';
import { ServerStderr } from './mcp-stderr.js';

export type { JsonRpcMessage };

const DEFAULT_MAX_BUFFER_SIZE = 10 * 1024 * 1024;

/** The parameters of the MCP SDK's `StdioClientTransport`, and the guard's options. */
export interface GuardedStdioParameters extends GuardOptions {
  command: string;
  args?: readonly string[] | undefined;
  /** Added to a short list of inherited variables, such as PATH and HOME. */
  env?: Record<string, string> | undefined;
  /** As a `stdio` entry of `spawn`. The default is `'inherit'`. */
  stderr?: IOType | Stream | number | undefined;
  cwd?: string | undefined;
  /** The longest message from the server, in bytes. The default is 10 MiB. */
  maxBufferSize?: number | undefined;
}

/** The MCP SDK's stdio client transport, for a server whose tree cannot outlive the client. */
export class GuardedStdioTransport {
  onclose?(): void;
  onerror?(error: Error): void;
  onmessage?(message: JsonRpcMessage): void;

  /** @internal Read by the 2.x client: see `_dispose`. */
  readonly _serverParams: GuardedStdioParameters;
  #stderr: ServerStderr | null;
  #child: GuardedChild | undefined;
  #connection: Connection | undefined;

  constructor(server: GuardedStdioParameters) {
    checkParameters(server);
    this._serverParams = server;
    const piped = server.stderr === 'pipe' || server.stderr === 'overlapped';
    this.#stderr = piped ? new ServerStderr() : null;
  }

  /** The server's pid while it is connected. */
  get pid(): number | null {
    return (this.#connection && this.#child?.pid) ?? null;
  }

  /** With `stderr: 'pipe'`, the server's error output. It can be read before `start()`. */
  get stderr(): Readable | null {
    return this.#stderr;
  }

  /** The server that was last started, for its `tree()`, `exited` and `ended`. */
  get child(): GuardedChild | undefined {
    return this.#child;
  }

  /** Starts the server. `Client.connect()` calls this. */
  async start(): Promise<void> {
    if (this.#connection) {
      throw new TypeError('This transport is already started: Client.connect() calls start()');
    }
    const { maxBufferSize, gracePeriod } = this._serverParams;
    if (this.#stderr?.isClosed) this.#stderr = new ServerStderr();
    this.#child = spawnServer(this._serverParams);
    this.#connection = new Connection(this.#child, {
      maxBufferSize: maxBufferSize ?? DEFAULT_MAX_BUFFER_SIZE,
      gracePeriod: gracePeriod ?? DEFAULT_GRACE_PERIOD,
      stderr: this.#stderr,
      onMessage: (message) => this.onmessage?.(message),
      onError: (error) => this.onerror?.(error),
      onClose: () => {
        this.#connection = undefined;
        this.onclose?.();
      },
    });
    try {
      await once(this.#child, 'spawn');
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Resolves once the server's pipe has taken the message. */
  async send(message: JsonRpcMessage): Promise<void> {
    checkObject('message', message);
    if (!this.#connection?.open) {
      throw new ProcguardError('ERR_PROCGUARD_DISCONNECTED', 'Not connected to the MCP server');
    }
    await this.#connection.write(`${JSON.stringify(message)}\n`);
  }

  /** Ends the server's input, waits `gracePeriod`, stops its tree, and resolves when that is empty. */
  async close(): Promise<void> {
    await this.#connection?.close();
  }

  /**
   * @internal Some servers exit when they are asked for their protocol version. The 2.x client asks
   * a throwaway second server instead, but only if the transport has this and `_serverParams`.
   */
  async _dispose(): Promise<void> {
    await Promise.all([this.close(), this.#child?.stop()]);
  }
}

function spawnServer(server: GuardedStdioParameters): GuardedChild {
  // Parameters often come straight from a configuration file, so only known ones are passed on.
  const options: GuardOptions = Object.fromEntries(
    GUARD_OPTIONS.map((name) => [name, server[name]]),
  );
  return spawn(server.command, server.args ?? [], {
    ...options,
    cwd: server.cwd,
    env: serverEnvironment(server.env ?? {}),
    stdio: ['pipe', 'pipe', server.stderr ?? 'inherit'],
    windowsHide: true,
    leftovers: server.leftovers ?? 'stop',
  });
}

function checkParameters(server: GuardedStdioParameters): void {
  checkObject('server', server);
  const { command, args, env, stderr, gracePeriod, maxBufferSize } = server;
  checkString('server.command', command);
  if (args != null && !Array.isArray(args)) throw invalidType('server.args', 'an Array', args);
  if (env != null) checkObject('server.env', env);
  if (stderr != null && !['string', 'number', 'object'].includes(typeof stderr)) {
    throw invalidType('server.stderr', 'a stdio entry', stderr);
  }
  if (gracePeriod !== undefined) checkMilliseconds('server.gracePeriod', gracePeriod);
  if (maxBufferSize == null) return;
  if (typeof maxBufferSize !== 'number') {
    throw invalidType('server.maxBufferSize', 'of type number', maxBufferSize);
  }
  if (!(maxBufferSize >= 1)) throw outOfRange('server.maxBufferSize', 'at least 1', maxBufferSize);
}
