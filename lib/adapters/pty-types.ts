// The names are node-pty's, so that type imports need no change either.
import type { Guard } from '../guard/index.js';
import type { GuardOptions } from '../request/index.js';

export interface IBasePtyForkOptions extends Omit<GuardOptions, 'terminal'> {
  /** The command's `TERM`. By default that of `env`, or `'xterm'`. */
  name?: string | undefined;
  /** Default 80. */
  cols?: number | undefined;
  /** Default 24. */
  rows?: number | undefined;
  cwd?: string | undefined;
  env?: Record<string, string | undefined> | undefined;
  /** Of output and of written strings. Default `'utf8'`. With null, `onData` gets Buffers. */
  encoding?: string | null | undefined;
  /** Writing exactly `flowControlPause` or `flowControlResume` calls `pause()` or `resume()`. */
  handleFlowControl?: boolean | undefined;
  /** Default XOFF, `'\x13'`. */
  flowControlPause?: string | undefined;
  /** Default XON, `'\x11'`. */
  flowControlResume?: string | undefined;
}

export interface IPtyForkOptions extends IBasePtyForkOptions {
  uid?: number | undefined;
  gid?: number | undefined;
}

/** These are accepted and have no effect: Windows always gets its own ConPTY. */
export interface IWindowsPtyForkOptions extends IBasePtyForkOptions {
  useConpty?: boolean | undefined;
  useConptyDll?: boolean | undefined;
  conptyInheritCursor?: boolean | undefined;
}

export interface IDisposable {
  dispose(): void;
}

export interface PixelSize {
  width: number;
  height: number;
}

export type IEvent<T> = (listener: (event: T) => unknown) => IDisposable;

/**
 * A command on a pseudo-terminal, and the guard of all that it starts. What a shell leaves when it
 * exits stays guarded, and is in `reaper.list()`.
 */
export interface IPty extends Guard {
  /** NaN if the command could not be started. */
  readonly pid: number;
  readonly cols: number;
  readonly rows: number;
  /** The name of the program that has the terminal's foreground. */
  readonly process: string;
  handleFlowControl: boolean;
  readonly onData: IEvent<string>;
  /** After all of the command's output. `signal` is 0 if it exited by itself. */
  readonly onExit: IEvent<{ exitCode: number; signal?: number }>;
  resize(columns: number, rows: number, pixelSize?: PixelSize): void;
  /** Does nothing. */
  clear(): void;
  write(data: string | Uint8Array): void;
  /**
   * SIGTERM and SIGKILL end the tree. So does SIGHUP, the default, but for descendants that ignore
   * it, which stay guarded. Other signals go to the command alone.
   */
  kill(signal?: string): void;
  /**
   * Holds `onData` back, and so in the end blocks the command. `onExit` waits too, unless the tree
   * is stopped or killed for a cap.
   */
  pause(): void;
  resume(): void;
}
