import type { NativeTreeRequest } from './trees.js';
import type { NativeFailure } from './values.js';

/** See `Charter` in native/common/charter.h. */
export interface CharterTerms {
  folder: string;
  address: string;
  hostsKey: string;
  stewardsKey: string;
  maxOutput: number;
  log: string;
  isDaemon: boolean;
  leavesParent: boolean;
}

/** A connection whose calls block. */
export type Line = { readonly line: unique symbol };

export interface StewardBinding {
  writeCharter(request: NativeTreeRequest, terms: CharterTerms): Buffer;
  isFileLocked(path: string): boolean | NativeFailure;
  /** `patience` is how many milliseconds a question may take. */
  openLine(address: string, patience: number): Line | undefined;
  /** The body of the frame that comes back. If none does, the line is closed. */
  askOverLine(line: Line, frame: Buffer): string | undefined;
  closeLine(line: Line): void;
}
