import type { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { getSystemErrorName } from 'node:util';
import { withCode } from '../errors/index.js';
import { stopChild } from './guarded-child.js';

type Output = string | Buffer;
export type ExecCallback = (error: Error | null, stdout: Output, stderr: Output) => void;

export interface ExecTerms {
  commandLine: string;
  /** Undefined for buffers. */
  encoding: BufferEncoding | undefined;
  maxBuffer: number | null;
  killSignal: number;
}

/** Collects the child's output, and calls back once, as Node's `execFile` does. Returns what to call at the timeout. */
export function reportWhenClosed(
  child: ChildProcess,
  callback: ExecCallback | undefined,
  terms: ExecTerms,
): (hasBegun: boolean) => void {
  let failure: Error | undefined;
  let gaveUp = false;
  let reported = false;

  const closeOutputs = (): void => {
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const giveUp = (reason?: Error, hasBegun = false): void => {
    failure = reason ?? failure;
    gaveUp = true;
    closeOutputs();
    try {
      stopChild(child, terms.killSignal, hasBegun);
    } catch (error) {
      // Only a `kill` that the caller has replaced can throw.
      failure = error as Error;
      report(null, null);
    }
  };
  const stdout = collect(child.stdout, terms, () => giveUp(overflowError('stdout')));
  const stderr = collect(child.stderr, terms, () => giveUp(overflowError('stderr')));

  const report = (code: number | null, signal: NodeJS.Signals | null): void => {
    if (reported) return;
    reported = true;
    const [out, err] = [stdout(), stderr()];
    if (!failure && code !== 0) {
      const error = new Error(`Command failed: ${terms.commandLine}\n${err}`);
      const named = code !== null && code < 0 ? getSystemErrorName(code) : code;
      failure = Object.assign(error, { code: named, killed: child.killed || gaveUp, signal });
    }
    callback?.(failure ? Object.assign(failure, { cmd: terms.commandLine }) : null, out, err);
  };
  child.on('close', report);
  child.on('error', (error) => {
    failure = error;
    closeOutputs();
    report(null, null);
  });
  return (hasBegun) => {
    if (!reported) giveUp(undefined, hasBegun);
  };
}

function collect(
  stream: Readable | null,
  { encoding, maxBuffer }: ExecTerms,
  onOverflow: () => void,
): () => Output {
  const chunks: Output[] = [];
  let room = maxBuffer ?? 0;
  if (encoding) stream?.setEncoding(encoding);
  stream?.on('data', (chunk: Output) => {
    const size = Buffer.byteLength(chunk, stream.readableEncoding ?? undefined);
    const fits = size <= room;
    chunks.push(fits ? chunk : chunk.slice(0, room));
    room = Math.max(0, room - size);
    if (!fits) onOverflow();
  });
  // The caller may have set an encoding on the stream since.
  return () =>
    encoding || stream?.readableEncoding ? chunks.join('') : Buffer.concat(chunks as Buffer[]);
}

function overflowError(stream: string): Error {
  return withCode(
    new RangeError(`${stream} maxBuffer length exceeded`),
    'ERR_CHILD_PROCESS_STDIO_MAXBUFFER',
  );
}
