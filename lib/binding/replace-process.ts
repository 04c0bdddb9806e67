import type { NativeFailure } from './values.js';

export interface ReplaceProcessBinding {
  /** A process's arguments as the OS holds them, UTF-8 or not. Empty if they cannot be read. */
  readArgumentBytes(pid: number): Buffer[];
  /** Mirrors native/os/replace_process.h. */
  replaceProcess(argv: Buffer[], hasMarkedInherited: boolean): NativeFailure;
}
