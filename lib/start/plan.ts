import type { ChildProcess, SerializationType } from 'node:child_process';
import type { Deadlines, NativeTreeEvent } from '../binding/index.js';
import { TreeGuard, type TreeListener } from '../guard/index.js';
import type { Command, GuardSettings } from '../request/index.js';
import { tty } from '../runtime/index.js';

/** Everything that the addon needs to start a guarded command. */
export interface Launch {
  command: Command;
  slots: readonly number[];
  settings: GuardSettings;
  detached: boolean;
  deadlines?: Deadlines;
  /** Its result tells the peak of its memory, which is therefore followed even with no cap. */
  watchesPeak?: boolean;
  /** Its pseudo-terminal is ours to answer, and to run as an interactive shell would. */
  emulatesTerminal?: boolean;
  /** The caller does not know of us, so the terminal and captured slots are as Node has them. */
  asNode?: boolean;
}

/** With what `node:child_process` needs, if there is no addon. */
export interface ChildPlan extends Launch {
  /** The stdio entries as the caller gave them. */
  entries: readonly unknown[];
  serialization?: SerializationType | undefined;
}

/** The caller passes `first` to `guard.accept` once it is ready for events. */
export interface Launched {
  guard: TreeGuard;
  first: NativeTreeEvent;
  /** Without the addon: Node's own child, which has the streams and emits its own events. */
  child?: ChildProcess;
  /** With it: call this once the pipes in `first.started` belong to streams. */
  claimPipes?(): void;
}

export function guardOver(
  driver: TreeGuard['driver'],
  { label, containment = 'tree' }: GuardSettings,
  listener?: TreeListener,
): TreeGuard {
  return new TreeGuard(driver, { label, containment, ownsLeader: true }, listener);
}

/**
 * A child that uses our terminal from another session would miss Ctrl-C, Ctrl-Z and resizes.
 * Stderr does not count: servers inherit it for their logs, and must not get the terminal's signals.
 */
export function sharesTerminal({
  settings,
  slots,
  detached,
}: Pick<Launch, 'settings' | 'slots' | 'detached'>): boolean {
  if (settings.terminal !== undefined) return settings.terminal === 'inherit';
  if (detached || settings.containment === 'group') return false;
  return slots.slice(0, 2).some((slot) => slot >= 0 && slot <= 2 && tty().isatty(slot));
}
