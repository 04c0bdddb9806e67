import type { RelayedLog } from '../capture/index.js';
import { ProcguardError } from '../errors/index.js';
import { clearTimeout, setTimeout } from '../runtime/index.js';
import { LogFile } from './log-file.js';

// Above this many queued bytes, the command is held back until the reader has caught up.
const COMFORTABLE_QUEUE = 2 ** 22;
// It cannot be held back during a stop, nor without the addon.
const LONGEST_QUEUE = 2 ** 26;
const LONGEST_PAUSE = 50;
/** Milliseconds for which a reader may take nothing while the command or the result waits for it. */
const PATIENCE = 10_000;
const PATIENCE_AT_EXIT = 1000;

/**
 * A file that gets all of a job's output. It is written synchronously, as Node writes a stdout that
 * is a file: no queue grows behind a slow disk, and none is lost when the host exits. Only what a
 * pipe has no room for is queued.
 */
export class Log implements RelayedLog {
  /** Those with a queue. */
  static readonly #behind = new Set<Log>();

  /** Why the file is incomplete, if it is. */
  error: ProcguardError | undefined;
  readonly #path: string;
  readonly #holdOutput: (isHeld: boolean) => void;
  readonly #patience: number;
  #file: LogFile | undefined;
  #queue: Uint8Array[] = [];
  #queued = 0;
  #isHolding = false;
  #retry: NodeJS.Timeout | undefined;
  #pause = 0;
  /** The pauses since the reader last took something. Time in which the host was busy is not its fault. */
  #stalledFor = 0;
  #onEnd: (() => void) | undefined;
  /** Until a relay that has taken over has answered. */
  #catchUp: (() => boolean | Error) | undefined;

  constructor(path: string, holdOutput: (isHeld: boolean) => void, patience = PATIENCE) {
    this.#path = path;
    this.#holdOutput = holdOutput;
    this.#patience = patience;
    try {
      this.#file = new LogFile(path);
    } catch (cause) {
      throw logFailure(path, 'cannot be opened', cause);
    }
  }

  /** After a failure nothing more is written, so the file has no gap. */
  add(bytes: Uint8Array): void {
    if (!this.#file || bytes.length === 0) return;
    this.#queue.push(bytes);
    this.#queued += bytes.length;
    this.#write();
    // The caller's bytes are valid only during the call.
    const unwritten = this.#queue.pop();
    if (unwritten) this.#queue.push(Buffer.from(unwritten));
    if (this.#queued > LONGEST_QUEUE) this.#fail(new Error('its reader fell too far behind'));
    this.#regulate();
  }

  /** Calls back once all is written, or `error` says why not. */
  end(onEnd: () => void): void {
    this.#onEnd = onEnd;
    this.#regulate();
  }

  rest(): ReturnType<RelayedLog['rest']> {
    if (!this.#file) return undefined;
    try {
      const descriptor = this.#file.descriptor();
      if (descriptor !== undefined) return { descriptor, unwritten: Buffer.concat(this.#queue) };
      this.#fail(new Error('it had no reader when the job was released'));
    } catch (cause) {
      this.#fail(cause);
    }
    this.#regulate();
    return undefined;
  }

  leaveTo(catchUp: () => boolean | Error): void {
    this.#catchUp = catchUp;
    this.close();
    this.#regulate();
  }

  close(): void {
    const file = this.#file;
    this.#file = undefined;
    this.#queue = [];
    this.#queued = 0;
    try {
      file?.close();
    } catch (cause) {
      // A network file system may report a full disk only now.
      this.#fail(cause);
    }
  }

  static #flushAtExit(): void {
    const sleeper = new Int32Array(new SharedArrayBuffer(4));
    for (const log of Log.#behind) {
      log.#stalledFor = 0;
      for (log.#write(); log.#queued > 0 && log.#stalledFor++ < PATIENCE_AT_EXIT; log.#write()) {
        Atomics.wait(sleeper, 0, 0, 1);
      }
    }
  }

  #write(): void {
    try {
      for (let [bytes] = this.#queue; bytes && this.#file; [bytes] = this.#queue) {
        const written = this.#file.write(bytes);
        if (written === 0) return;
        this.#queued -= written;
        this.#stalledFor = this.#pause = 0;
        if (written < bytes.length) this.#queue[0] = bytes.subarray(written);
        else this.#queue.shift();
      }
    } catch (cause) {
      this.#fail(cause);
    }
  }

  #regulate(): void {
    const mustHold = this.#queued > COMFORTABLE_QUEUE / (this.#isHolding ? 2 : 1);
    // A stop lets the output go without telling us, so a hold is repeated.
    if (mustHold || this.#isHolding) this.#holdOutput(mustHold);
    this.#isHolding = mustHold;
    this.#noteBehind(this.#queued > 0);
    if (this.#queued > 0) {
      this.#retry ??= this.#retryLater();
      return;
    }
    clearTimeout(this.#retry);
    this.#retry = undefined;
    if (!this.#onEnd) return;
    if (this.#awaitsRelay()) {
      this.#pause = Math.min(this.#pause + 1, LONGEST_PAUSE);
      this.#retry = setTimeout(() => this.#regulate(), this.#pause);
      return;
    }
    this.close();
    this.#onEnd();
  }

  #awaitsRelay(): boolean {
    const answer = this.#catchUp?.();
    if (answer === false) return true;
    this.#catchUp = undefined;
    if (answer instanceof Error) this.#fail(answer);
    return false;
  }

  // Node can watch a descriptor for room only by taking it over.
  #retryLater(): NodeJS.Timeout {
    this.#pause = Math.min(this.#pause + 1, LONGEST_PAUSE);
    return setTimeout(() => {
      this.#retry = undefined;
      if (this.#isHolding || this.#onEnd) this.#stalledFor += this.#pause;
      this.#write();
      if (this.#stalledFor >= this.#patience) {
        this.#fail(new Error(`its reader took nothing for ${this.#patience} ms`));
      }
      this.#regulate();
    }, this.#pause);
  }

  #noteBehind(isBehind: boolean): void {
    const behind = Log.#behind;
    if (isBehind === behind.has(this)) return;
    if (isBehind) behind.add(this);
    else behind.delete(this);
    process.off('exit', Log.#flushAtExit);
    if (behind.size > 0) process.on('exit', Log.#flushAtExit);
  }

  #fail(cause: unknown): void {
    if (this.error) return;
    this.error = logFailure(this.#path, 'is incomplete', cause);
    process.emitWarning(this.error.message, { type: 'ProcguardWarning', code: 'PROCGUARD_LOG' });
    this.close();
  }
}

export function logFailure(path: string, problem: string, cause: unknown): ProcguardError {
  const message = `The log ${JSON.stringify(path)} ${problem}: ${(cause as Error).message}`;
  return new ProcguardError('ERR_PROCGUARD_SYSTEM', message, { cause });
}
