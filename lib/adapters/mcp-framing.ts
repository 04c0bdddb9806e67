import { ProcguardError } from '../errors/index.js';
import { oneLine } from '../output/index.js';

/** A JSON-RPC request, notification or response. The MCP client checks the rest of its shape. */
export interface JsonRpcMessage {
  jsonrpc: '2.0';
  id?: string | number | null | undefined;
  method?: string | undefined;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

const NEWLINE = 0x0a;

/** Cuts a byte stream into lines, in time proportional to its length however it arrives. */
export class LineReader {
  readonly #limit: number;
  #pieces: Buffer[] = [];
  #length = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The lines that `chunk` completes. Throws as soon as a line is known to be too long. */
  *read(chunk: Buffer): Generator<string> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      this.#keep(chunk.subarray(start, end));
      start = end + 1;
      yield this.take();
    }
    this.#keep(chunk.subarray(start));
  }

  /** Removes and returns the unfinished line. */
  take(): string {
    const line = Buffer.concat(this.#pieces).toString();
    this.#pieces = [];
    this.#length = 0;
    return line;
  }

  #keep(piece: Buffer): void {
    if (this.#length + piece.length > this.#limit) {
      this.#pieces = [];
      this.#length = 0;
      throw new ProcguardError(
        'ERR_PROCGUARD_BAD_MESSAGE',
        `The MCP server sent a message of more than ${this.#limit} bytes (maxBufferSize)`,
      );
    }
    this.#pieces.push(piece);
    this.#length += piece.length;
  }
}

/** `undefined` for a line that is not JSON, such as a banner. */
export function parseMessage(line: string): JsonRpcMessage | undefined {
  let message: JsonRpcMessage | null;
  try {
    // Trimming also removes a byte order mark.
    message = JSON.parse(line.trim());
  } catch {
    return undefined;
  }
  if (message?.jsonrpc === '2.0') return message;
  throw new ProcguardError(
    'ERR_PROCGUARD_BAD_MESSAGE',
    `The MCP server wrote a line that is not a JSON-RPC 2.0 message: ${oneLine(line)}`,
  );
}
