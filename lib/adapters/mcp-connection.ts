import type { Readable } from 'node:stream';
import { ProcguardError } from '../errors/index.js';
import { oneLine } from '../output/index.js';
import { clearTimeout, setImmediate, setTimeout } from '../runtime/index.js';
import type { StopReport } from '../signal/index.js';
import type { GuardedChild } from '../spawn/index.js';
import { type JsonRpcMessage, LineReader, parseMessage } from './mcp-framing.js';
import type { ServerStderr } from './mcp-stderr.js';

/** Once the tree is empty its pipes are at their end, unless a process outside it holds them. */
const DRAIN_LIMIT = 1000;

export interface ConnectionSettings {
  maxBufferSize: number;
  gracePeriod: number;
  stderr: ServerStderr | null;
  onMessage(message: JsonRpcMessage): void;
  onError(error: Error): void;
  onClose(): void;
}

/** One run of one server: its messages, and the single way in which it ends. */
export class Connection {
  readonly #child: GuardedChild;
  readonly #settings: ConnectionSettings;
  readonly #pipesClosed: Promise<unknown>;
  #ending: Promise<void> | undefined;
  #excess: Pick<StopReport, 'exceeded' | 'reached'> | undefined;
  #lastSkipped = '';

  constructor(child: GuardedChild, settings: ConnectionSettings) {
    this.#child = child;
    this.#settings = settings;
    this.#pipesClosed = new Promise((resolve) => child.once('close', resolve));
    const lost = () => void this.#end('lost');
    child.on('error', (error) => {
      settings.onError(error);
      if (child.pid === undefined) void this.close();
    });
    child.on('exit', lost);
    child.stdin?.on('error', lost);
    child.stdout?.on('error', settings.onError).on('close', lost);
    if (child.stdout) this.#readMessages(child.stdout);
    if (child.stderr) settings.stderr?.follow(child.stderr);
  }

  get open(): boolean {
    return this.#ending === undefined;
  }

  /** Resolves when the pipe has taken the whole line. */
  async write(line: string): Promise<void> {
    const { stdin } = this.#child;
    // A write that is cut off by the server's exit, rather than by EPIPE, calls back with no error.
    const failure = await new Promise((resolve) =>
      stdin?.write(line, (error) => resolve(error || stdin.destroyed)),
    );
    if (!failure) return;
    await this.#end('lost');
    throw this.#exitError();
  }

  close(): Promise<void> {
    return this.#end('asked');
  }

  #readMessages(stdout: Readable): void {
    const lines = new LineReader(this.#settings.maxBufferSize);
    const receive = (chunk: Buffer) => {
      try {
        for (const line of lines.read(chunk)) this.#deliver(line);
      } catch (error) {
        // The request that this message answered would wait for ever; closing rejects it.
        stdout.off('data', receive);
        void this.close();
        this.#settings.onError(error as Error);
      }
    };
    stdout.on('data', receive).on('end', () => this.#deliver(lines.take()));
  }

  #deliver(line: string): void {
    try {
      const message = parseMessage(line);
      if (message) this.#settings.onMessage(message);
      else this.#lastSkipped = oneLine(line) || this.#lastSkipped;
    } catch (error) {
      this.#settings.onError(error as Error);
    }
  }

  #end(why: 'asked' | 'lost'): Promise<void> {
    this.#ending ??= this.#shutDown(why);
    return this.#ending;
  }

  async #shutDown(why: 'asked' | 'lost'): Promise<void> {
    const { gracePeriod, onError, onClose } = this.#settings;
    this.#child.stdin?.end();
    await within(gracePeriod, this.#child.ended);
    const { survivors, exceeded, reached } = await this.#child.stop();
    if (exceeded) this.#excess = { exceeded, reached };
    await this.#drain();
    if (why === 'lost' && this.#child.pid !== undefined) onError(this.#exitError());
    if (survivors.length > 0) {
      const names = survivors.map(({ pid, name }) => `${name} (${pid})`).join(', ');
      const message = `Processes of the MCP server could not be stopped: ${oneLine(names)}`;
      onError(new ProcguardError('ERR_PROCGUARD_SYSTEM', message));
    }
    onClose();
  }

  async #drain(): Promise<void> {
    const { stderr } = this.#settings;
    stderr?.drain();
    await within(DRAIN_LIMIT, this.#pipesClosed);
    for (const stream of this.#child.stdio) stream?.destroy();
    stderr?.close();
  }

  #exitError(): Error {
    const { exitCode, signalCode: signal, spawnfile } = this.#child;
    const how = signal ? `was ended by ${signal}` : `exited with code ${exitCode}`;
    const { exceeded, reached } = this.#excess ?? {};
    const why = exceeded ? `: its tree reached ${reached}, over its cap on ${exceeded}` : '';
    const said = this.#lastSkipped && `. Its last line that was not JSON: ${this.#lastSkipped}`;
    const message = `The MCP server (${oneLine(spawnfile)}) ${how}${why}${said}`;
    const error = new ProcguardError('ERR_PROCGUARD_DISCONNECTED', message);
    return Object.assign(error, { exitCode, signal }, this.#excess);
  }
}

async function within(limit: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise((resolve) => {
    // After a stall timers run before input is read: the extra turn lets what has arrived count.
    timer = setTimeout(() => setImmediate(resolve), limit);
  });
  await Promise.race([event, expiry]);
  clearTimeout(timer);
}
