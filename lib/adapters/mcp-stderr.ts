import { Readable } from 'node:stream';
import { marker, OutputStore } from '../output/index.js';

const MOST_UNREAD = 2 ** 20;

/**
 * A server's piped stderr. Until somebody reads it, it keeps the newest output, so that the server
 * does not block on a stream that is never looked at. From then on the reader sets the pace.
 */
export class ServerStderr extends Readable {
  isClosed = false;
  #unread: OutputStore | undefined = new OutputStore(MOST_UNREAD, 0, 'buffer');
  #pipe: Readable | undefined;
  #waitsForReader = true;

  follow(pipe: Readable): void {
    this.#pipe = pipe.on('data', (chunk: Buffer) => {
      if (this.#unread) this.#unread.add(chunk);
      else if (!this.push(chunk) && this.#waitsForReader) pipe.pause();
    });
  }

  /** Takes what is left in the pipe, whether or not the reader keeps up. */
  drain(): void {
    this.#waitsForReader = false;
    this.#pipe?.resume();
  }

  close(): void {
    this.isClosed = true;
    if (!this.#unread) this.push(null);
  }

  override _read(): void {
    this.#pipe?.resume();
    if (!this.#unread) return;
    const { output, omitted } = this.#unread.excerpt();
    this.#unread = undefined;
    if (omitted) this.push(Buffer.from(marker(omitted.bytes)));
    if (output.length > 0) this.push(output);
    if (this.isClosed) this.push(null);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.drain();
    done(error);
  }
}
