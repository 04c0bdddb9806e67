import type {
  ExecException,
  ExecFileException,
  ExecFileOptions,
  ExecOptions,
} from 'node:child_process';
import type { GuardOptions } from '../request/index.js';
import type { GuardedChild } from './guarded-child.js';

/** A Buffer, as the installed types of Node describe one that it has made. */
export type Bytes = ReturnType<typeof Buffer.alloc>;

type Args = readonly string[] | undefined | null;
type Base<Options> = Omit<Options, 'encoding'> & GuardOptions;
type AsText<Options> =
  (Base<Options> & { encoding?: BufferEncoding | undefined }) | undefined | null;
type AsBytes<Options> = Base<Options> & { encoding: 'buffer' | null };
type AsEither<Options> =
  (Base<Options> & { encoding?: string | null | undefined }) | undefined | null;
type Callback<Failure, Output> =
  ((error: Failure | null, stdout: Output, stderr: Output) => void) | undefined | null;
type Promised<Output> = Promise<{ stdout: Output; stderr: Output }> & { child: GuardedChild };

/**
 * The signatures of Node's `exec`. Its `timeout` covers leftovers only until the callback, and has
 * sent `killSignal` before it calls a `kill` that you have replaced. `__promisify__` is how Node's
 * types describe `util.promisify`.
 */
export interface Exec {
  (command: string, callback?: Callback<ExecException, string>): GuardedChild;
  (
    command: string,
    options: AsBytes<ExecOptions>,
    callback?: Callback<ExecException, Bytes>,
  ): GuardedChild;
  (
    command: string,
    options: AsText<ExecOptions>,
    callback?: Callback<ExecException, string>,
  ): GuardedChild;
  (
    command: string,
    options: AsEither<ExecOptions>,
    callback?: Callback<ExecException, string | Bytes>,
  ): GuardedChild;
  __promisify__: {
    (command: string, options: AsBytes<ExecOptions>): Promised<Bytes>;
    (command: string, options?: AsText<ExecOptions>): Promised<string>;
    (command: string, options: AsEither<ExecOptions>): Promised<string | Bytes>;
  };
}

/** The signatures of Node's `execFile`. */
export interface ExecFile {
  (file: string, callback?: Callback<ExecFileException, string>): GuardedChild;
  (file: string, args: Args, callback?: Callback<ExecFileException, string>): GuardedChild;
  (
    file: string,
    options: AsBytes<ExecFileOptions>,
    callback?: Callback<ExecFileException, Bytes>,
  ): GuardedChild;
  (
    file: string,
    options: AsText<ExecFileOptions>,
    callback?: Callback<ExecFileException, string>,
  ): GuardedChild;
  (
    file: string,
    options: AsEither<ExecFileOptions>,
    callback?: Callback<ExecFileException, string | Bytes>,
  ): GuardedChild;
  (
    file: string,
    args: Args,
    options: AsBytes<ExecFileOptions>,
    callback?: Callback<ExecFileException, Bytes>,
  ): GuardedChild;
  (
    file: string,
    args: Args,
    options: AsText<ExecFileOptions>,
    callback?: Callback<ExecFileException, string>,
  ): GuardedChild;
  (
    file: string,
    args: Args,
    options: AsEither<ExecFileOptions>,
    callback?: Callback<ExecFileException, string | Bytes>,
  ): GuardedChild;
  __promisify__: {
    (file: string, args?: Args): Promised<string>;
    (file: string, options: AsBytes<ExecFileOptions>): Promised<Bytes>;
    (file: string, options: AsText<ExecFileOptions>): Promised<string>;
    (file: string, options: AsEither<ExecFileOptions>): Promised<string | Bytes>;
    (file: string, args: Args, options: AsBytes<ExecFileOptions>): Promised<Bytes>;
    (file: string, args: Args, options: AsText<ExecFileOptions>): Promised<string>;
    (file: string, args: Args, options: AsEither<ExecFileOptions>): Promised<string | Bytes>;
  };
}
