import type { ExecFileOptions, SpawnOptions } from 'node:child_process';
import type { GuardOptions } from '../request/index.js';
import { checkNoNul, checkTimeout, toKillSignal } from '../request/index.js';
import type { OnExecTimeout } from './child-limits.js';
import { shellOptions, sortArguments, toMaxBuffer } from './exec-arguments.js';
import { type ExecCallback, reportWhenClosed } from './exec-output.js';
import type { Exec, ExecFile } from './exec-types.js';
import type { GuardedChild } from './guarded-child.js';
import { spawnWith } from './spawn.js';

type Options = ExecFileOptions & GuardOptions & { encoding?: string | null };

/** Node's `exec`, guarded. It works with `util.promisify`. */
export const exec = /* @__PURE__ */ promisifiable(execShell) as Exec;

/** Node's `execFile`, guarded. It works with `util.promisify`. */
export const execFile = /* @__PURE__ */ promisifiable(execProgram) as ExecFile;

function execShell(command: unknown, second?: unknown, third?: unknown): GuardedChild {
  const [given, callback] = typeof second === 'function' ? [undefined, second] : [second, third];
  return execProgram(command, shellOptions(command, given), callback);
}

function execProgram(file: unknown, ...rest: unknown[]): GuardedChild {
  const { args, options, callback } = sortArguments<Options>(rest);
  // In Node, an `encoding` that is there but undefined asks for buffers.
  const encoding = 'encoding' in options ? options.encoding : 'utf8';
  checkTimeout(options.timeout);
  checkNoNul('options.argv0', (options as SpawnOptions).argv0);
  const maxBuffer = toMaxBuffer(options);
  const killSignal = toKillSignal(options.killSignal);
  // These belong to `spawn` alone.
  const unused = { stdio: undefined, detached: undefined, argv0: undefined };
  const spawnOptions: SpawnOptions & GuardOptions = { ...options, ...unused };
  const child = spawnWith((hasBegun) => timeOut(hasBegun), file as string, args, spawnOptions);
  const timeOut: OnExecTimeout = reportWhenClosed(child, callback, {
    commandLine: [file, ...args].join(' '),
    encoding: Buffer.isEncoding(encoding as string) ? (encoding as BufferEncoding) : undefined,
    maxBuffer,
    killSignal,
  });
  return child;
}

function promisifiable(start: (file: unknown, ...rest: unknown[]) => GuardedChild): unknown {
  const promised = (file: unknown, ...rest: unknown[]): Promise<unknown> => {
    let callback: ExecCallback | undefined;
    const promise = new Promise((resolve, reject) => {
      callback = (error, stdout, stderr) =>
        error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    });
    return Object.assign(promise, { child: start(file, ...rest, callback) });
  };
  return Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), {
    value: promised,
  });
}
