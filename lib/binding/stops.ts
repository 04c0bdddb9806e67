import type { NativeStop } from './trees.js';
import type { NativeFailure, NativeProcessRef } from './values.js';

interface Named {
  pid: number;
  name: string;
}

/** Processes that we did not start. Neither the caller nor an ancestor of it may be a seed. */
export interface NativeTargets {
  seeds: readonly (NativeProcessRef & Named)[];
  withDescendants: boolean;
  /** Left alone, with their own descendants, unless they are seeds. */
  excluded: readonly NativeProcessRef[];
}

/** The report, or else when the next step is due: after `pause`, or once `awaited` has exited. */
export type StopStep =
  | { report: { stopped: Named[]; survivors: Named[]; forced: boolean; unverified?: string } }
  | { pause: number; awaited: NativeProcessRef };

export interface Broadcast {
  /** Why a member that is still there was not reached. */
  failure?: NativeFailure;
  /** Why members may have been missed, and the failed read behind that if it was one. */
  doubt?: string;
  unreadable?: NativeFailure;
}

export interface StopBinding {
  /** Returns the function that takes a step. Nobody is left suspended between two steps. */
  createStop(targets: NativeTargets, stop: NativeStop): () => StopStep;
  signalVisibleTree(root: NativeProcessRef, signal: number): Broadcast;
}
