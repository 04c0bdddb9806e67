import { errorCode } from '../errors/index.js';
import { closeSync, fileConstants, openSync, statSync, writeSync } from '../runtime/index.js';

const { O_APPEND, O_CREAT, O_NONBLOCK = 0, O_WRONLY } = fileConstants;
// Output can hold secrets.
const OWNER_ONLY = 0o600;
const OWN_DESCRIPTORS = new Map<string, 1 | 2>([
  ['/dev/stdout', 1],
  ['/dev/fd/1', 1],
  ['/proc/self/fd/1', 1],
  ['/dev/stderr', 2],
  ['/dev/fd/2', 2],
  ['/proc/self/fd/2', 2],
]);

/** What a log's path names: a file, a device, a pipe, or the host's own stdout or stderr. */
export class LogFile {
  readonly #path: string;
  /** Undefined while a named pipe has no reader yet. */
  #descriptor: number | undefined;
  #isBorrowed = false;

  constructor(path: string) {
    this.#path = path;
    const own = OWN_DESCRIPTORS.get(path);
    // Making its stream is what makes the host's pipe non-blocking. macOS opens only a duplicate.
    if (own) void (own === 1 ? process.stdout : process.stderr);
    try {
      this.#open(O_CREAT);
    } catch (error) {
      if (!own || errorCode(error) !== 'ENXIO') throw error;
      // Linux cannot open a socket by a path, and the pipes that Node gives a child are sockets.
      this.#descriptor = own;
      this.#isBorrowed = true;
    }
  }

  /** Undefined if a named pipe still has no reader. */
  descriptor(): number | undefined {
    if (this.#descriptor === undefined) this.#open();
    return this.#descriptor;
  }

  /** Returns how many bytes there was room for. It never waits for a reader. */
  write(bytes: Uint8Array): number {
    const descriptor = this.descriptor();
    try {
      return descriptor === undefined ? 0 : writeSync(descriptor, bytes);
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') return 0;
      throw error;
    }
  }

  close(): void {
    if (this.#descriptor !== undefined && !this.#isBorrowed) closeSync(this.#descriptor);
  }

  #open(flags = 0): void {
    try {
      this.#descriptor = openSync(this.#path, O_WRONLY | O_APPEND | O_NONBLOCK | flags, OWNER_ONLY);
    } catch (error) {
      if (errorCode(error) !== 'ENXIO' || !statSync(this.#path).isFIFO()) throw error;
    }
  }
}
