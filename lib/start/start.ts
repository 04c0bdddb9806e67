import { isShortage, type StartMode, tryAddon } from '../binding/index.js';
import type { TreeListener } from '../guard/index.js';
import type { GuardSettings } from '../request/index.js';
import { fallBack, goUnguarded } from './enforcement.js';
import { launch } from './native.js';
import { startWithoutAddon } from './no-addon/child.js';
import { checkUnsupportedOptions } from './no-addon/unsupported.js';
import type { ChildPlan, Launched } from './plan.js';

/**
 * Starts a guarded command: through the addon, or else through `node:child_process`, in the
 * foreground. Throws if the plan demands what cannot be had here.
 */
export function start(plan: ChildPlan, mode: StartMode, listener: TreeListener): Launched {
  if (fallsBackToNode(plan.settings)) return startWithoutAddon(plan, listener);
  return launch(tryAddon(), plan, mode, listener);
}

/**
 * Whether there is no addon. If so, it has warned of what is lost, or thrown for what is demanded.
 * A call that blocks gets no guard at all.
 */
export function fallsBackToNode(settings: GuardSettings, blocks = false): boolean {
  const binding = tryAddon();
  // A lack of descriptors or memory fails this one command, as it would in Node.
  if (!(binding instanceof Error) || isShortage(binding)) return false;
  checkUnsupportedOptions(settings);
  (blocks ? goUnguarded : fallBack)(settings, binding);
  return true;
}
