import { type NativeFeatures, tryAddon, tryKeeperPath } from '../binding/index.js';
import { hasLocalScope } from '../identity/index.js';
import { isMainThread } from '../runtime/index.js';
import { lastKeeperProblem } from './start-errors.js';

/** What is in force in this process, on this machine. */
export interface Capabilities {
  platform: NodeJS.Platform;
  /** The native addon is loaded. */
  addon: boolean;
  /** What `spawn` gives by default. */
  containment: 'tree' | 'group';
  /** The kernel keeps every descendant of a `'tree'` within reach. Otherwise that is best effort. */
  completeTrees: boolean;
  /** A signal goes through a handle to the process. Otherwise it is verified just before it is sent. */
  pinnedSignals: boolean;
  /** Identities carry an id that the kernel never uses twice. */
  uniqueIds: boolean;
  /** `waitForExit` needs no polling. */
  exitEvents: boolean;
  /** `descendants` reads only the tree. */
  childLists: boolean;
  /** The kernel ends the leader's group even if the host and its keeper are killed together. */
  kernelBackstop: boolean;
  /** What `spare` names outlives even a host that crashes or is killed. */
  sparesOnHostDeath: boolean;
  /** `resources` is enforced, and `usage()` works. */
  caps: boolean;
  /** A job can tell that its command is waiting for input. */
  promptDetection: boolean;
  /** `terminal: { columns, rows }` and `procguard/pty` work. */
  pseudoTerminals: boolean;
  /**
   * On the terminal of a run or a job, the command is as under an interactive shell: its exit hangs
   * nobody up, and Ctrl-Z suspends it. Never with `containment: 'group'`.
   */
  jobControl: boolean;
  /** Whether guards without a keeper end when the host dies of SIGINT, SIGTERM, SIGHUP or SIGQUIT. */
  signalReaper: 'full' | 'best-effort' | 'none';
  /** One sentence for each thing that is less than it could be. */
  limits: string[];
}

const WITHOUT: Partial<Record<keyof NativeFeatures, string>> = {
  processTable:
    'Other processes cannot be read: identities, snapshots, tree() and usage() fail, and caps are refused.',
  completeTrees:
    'Trees are followed as a best effort: a descendant that sheds its parent, session, descriptors and environment escapes.',
  pinnedSignals:
    'Signals cannot be pinned to a process: its identity is verified just before each one.',
  uniqueIds: 'Processes have no unique id: they are told apart by their start time.',
  exitEvents: 'The exit of a process is noticed by polling.',
  childLists: 'Finding descendants reads every process on the machine.',
  kernelBackstop:
    "A tree runs on if its host and its keeper are killed together, and so does a 'group' whose host is.",
  sparesOnHostDeath:
    'Spared processes end with the rest of the tree if the host crashes or is killed.',
  promptDetection:
    "A command that waits for input cannot be told from one that is busy: waitFor's prompt is never met.",
  pseudoTerminals: 'Pseudo-terminals cannot be made.',
  seesRunnable:
    'A leftover that waits for a processor or a disk looks idle: only its CPU time and output count as work.',
  seesSaving:
    'A member that is saving cannot be told: the default grace period does not pause for it.',
  seesFilters:
    'Filters cannot be told from other members: they get no extra time, and input that they leave unread is not reported.',
  seesPrinting: 'Output that is not captured is not seen: a leftover that only prints looks idle.',
};

const NO_FACTS =
  'Work cannot be seen: a leftover that prints nothing that is captured looks idle, and the grace period does not pause for saving.';

const NO_JOB_CONTROL =
  "The terminal of a run or a job has no job control: Ctrl-Z does not suspend the command, and the command's exit can hang up what it leaves running.";

const HIDDEN_BOOT =
  "The id of the boot is hidden: identities made here are 'unknown' to other processes, and theirs are here.";

export function capabilities(): Capabilities {
  const binding = tryAddon();
  const hasAddon = !(binding instanceof Error);
  const features: Partial<NativeFeatures> = hasAddon ? binding.features() : {};
  const keeper = lastKeeperProblem() ?? tryKeeperPath();
  const hasTrees = hasAddon && (typeof keeper === 'string' || process.platform === 'win32');
  const [signalReaper, reaperLimit] = describeReaper(hasAddon);
  const limits = keeper instanceof Error ? [keeper.message] : [];
  for (const [feature, limit] of hasAddon ? Object.entries(WITHOUT) : []) {
    if (!features[feature as keyof NativeFeatures]) limits.push(limit);
  }
  const pseudoTerminals = features.pseudoTerminals === true;
  const jobControl = pseudoTerminals && hasTrees && process.platform !== 'win32';
  if (pseudoTerminals && !jobControl) limits.push(NO_JOB_CONTROL);
  if (!hasAddon) limits.push(NO_FACTS);
  if (hasLocalScope()) limits.push(HIDDEN_BOOT);
  return {
    platform: process.platform,
    addon: hasAddon,
    containment: hasTrees ? 'tree' : 'group',
    completeTrees: hasTrees && features.completeTrees === true,
    pinnedSignals: features.pinnedSignals === true,
    uniqueIds: features.uniqueIds === true,
    exitEvents: features.exitEvents === true,
    childLists: features.childLists === true,
    kernelBackstop: features.kernelBackstop === true,
    sparesOnHostDeath: hasTrees && features.sparesOnHostDeath === true,
    caps: features.processTable === true,
    promptDetection: features.promptDetection === true,
    pseudoTerminals,
    jobControl,
    signalReaper,
    limits: reaperLimit ? [...limits, reaperLimit] : limits,
  };
}

function describeReaper(hasAddon: boolean): [Capabilities['signalReaper'], string?] {
  if (process.pid === 1) {
    return [
      'none',
      'As PID 1 the host has no signal-time reaper: its end ends the whole namespace.',
    ];
  }
  if (!hasAddon)
    return ['best-effort', 'Groups are ended on a signal only while the event loop runs.'];
  if (isMainThread() || process.platform === 'win32') return ['full'];
  const limit =
    'Unless the main thread also uses procguard, its signal listeners can disarm the reaper unseen.';
  return ['best-effort', limit];
}
