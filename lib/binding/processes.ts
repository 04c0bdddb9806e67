import type { Detail, NativeRows } from './rows.js';
import type { NativeFailure, NativeProcessRef } from './values.js';

/** Mirrors `Features` in native/os/features.h. */
export interface NativeFeatures {
  pinnedSignals: boolean;
  pinnedGroups: boolean;
  uniqueIds: boolean;
  exitEvents: boolean;
  childLists: boolean;
  processTable: boolean;
  completeTrees: boolean;
  kernelBackstop: boolean;
  sparesOnHostDeath: boolean;
  promptDetection: boolean;
  pseudoTerminals: boolean;
  seesRunnable: boolean;
  seesSaving: boolean;
  seesFilters: boolean;
  seesPrinting: boolean;
}

/** One process by its pid, the descendants of a process, or all. */
export type RowSelection = number | NativeProcessRef | undefined;

export interface SignalOrder {
  signal: number;
  group: boolean;
}

export interface ExitWatch {
  /** False if it was cancelled first. */
  exited: Promise<boolean>;
  /** The watch lasts only while this function is reachable. */
  cancel(): void;
}

/** Nothing here keeps the event loop alive. */
export interface ProcessBinding {
  readRows(detail: Detail, selection: RowSelection): Promise<NativeRows | NativeFailure>;
  readRowsSync(detail: Detail, selection: RowSelection): NativeRows | NativeFailure;
  /** Pins the process, shows it to `decide`, and sends through the pin what that orders. */
  usePinned(
    pid: number,
    detail: Detail,
    decide: (rows: NativeRows) => SignalOrder | undefined,
  ): NativeFailure | undefined;
  watchExit(process: NativeProcessRef): ExitWatch | NativeFailure;
  currentScope(): string | NativeFailure;
  features(): NativeFeatures;
}
