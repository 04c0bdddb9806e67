import { tryAddon } from '../binding/index.js';
import { isMainThread } from '../runtime/index.js';
import {
  checkStopOptions,
  mergeReports,
  type StopOptions,
  type StopReport,
} from '../signal/index.js';
import type { Guard } from './guard.js';
import { NativeTree } from './native-tree.js';
import { attachments, liveGuards, publicFaces } from './registry.js';
import { TreeGuard } from './tree-guard.js';

/** The guards that are armed now. On the main thread, those of every Worker are among them. */
export const reaper = {
  list(): Guard[] {
    return allGuards().map((guard) => publicFaces.get(guard) ?? guard);
  },

  /** Stops them all at once, and reports on them together. */
  async stopAll(options?: StopOptions): Promise<StopReport> {
    checkStopOptions(options);
    detachAll();
    return mergeReports(await Promise.all(allGuards().map((guard) => guard.stop(options))));
  },

  /** Sends SIGKILL to them all without waiting, so it can be called from an `'exit'` listener. */
  killAll(): void {
    detachAll();
    for (const guard of allGuards()) guard.kill();
  },
};

function detachAll(): void {
  for (const attachment of attachments) attachment.detach();
}

function allGuards(): (Guard & { kill(): void })[] {
  const binding = tryAddon();
  const others = binding instanceof Error || !isMainThread() ? [] : binding.observeOtherThreads();
  for (const { id, label, started } of others) {
    const terms = { label: label || undefined, ownsLeader: false };
    new TreeGuard(new NativeTree(id), { ...terms, containment: 'tree' }).accept({ started });
  }
  return [...liveGuards];
}
