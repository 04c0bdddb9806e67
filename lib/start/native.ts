import {
  type Addon,
  addon,
  type NativePolicy,
  type NativeTreeRequest,
  Slot,
  type StartMode,
  terminated,
  tryKeeperPath,
} from '../binding/index.js';
import type { ProcguardError } from '../errors/index.js';
import { hookHost, NativeTree, type TreeListener } from '../guard/index.js';
import { type Command, type GuardSettings, isPipe, toWindowsCommand } from '../request/index.js';
import { isRealNode } from '../runtime/index.js';
import { checkEnforceable, fallBack, warnOfNoKeeper } from './enforcement.js';
import { spareFor } from './launchers.js';
import { guardOver, type Launch, type Launched, sharesTerminal } from './plan.js';
import { keeperError, noteKeeperRan } from './start-errors.js';

// libuv's numbers on every POSIX system.
const ENOMEM = -12;
const EMFILE = -24;

/** Throws ERR_PROCGUARD_UNAVAILABLE if `containment: 'tree'` was asked for and there is no keeper. */
export function launch(
  binding: Addon | ProcguardError,
  plan: Launch,
  mode: StartMode,
  listener: TreeListener,
): Launched {
  const { command, settings } = plan;
  if (binding instanceof Error) {
    return neverStarted(/memory/i.test(binding.message) ? ENOMEM : EMFILE, settings, listener);
  }
  checkEnforceable(binding, settings);
  const isWindows = process.platform === 'win32';
  const keeper = tryKeeperPath();
  const wantsKeeper = settings.containment !== 'group';
  if (wantsKeeper && keeper instanceof Error && !isWindows) fallBack(settings, keeper);
  const useKeeper = wantsKeeper && typeof keeper === 'string';

  const resolved = isWindows ? toWindowsCommand(command) : command;
  if (resolved instanceof Error) return neverStarted(resolved.errno as number, settings, listener);
  hookHost();
  const request = toRequest(plan, resolved, keeper, useKeeper);
  const first = binding.startTree(request, mode);
  const endsAfterPoll =
    request.shareTerminal || plan.slots.some((slot) => isPipe(slot) || slot === Slot.ipc);
  const guard = guardOver(new NativeTree(first.id, endsAfterPoll), settings, (event) => {
    if (event.keeperFailure) fallBack(settings, keeperError(event.keeperFailure));
    else if (event.started?.containment === 'tree') noteKeeperRan();
    if (event.started && event.started.containment !== 'tree' && !isWindows)
      warnOfNoKeeper(settings, plan.emulatesTerminal);
    listener(event);
  });
  return { guard, first, claimPipes: binding.claimPipes };
}

/** For a keeper that is not our child. Throws if there is none. */
export function toKeptRequest(plan: Launch): NativeTreeRequest {
  const keeper = tryKeeperPath();
  if (keeper instanceof Error) throw keeper;
  checkEnforceable(addon(), plan.settings);
  const resolved = process.platform === 'win32' ? toWindowsCommand(plan.command) : plan.command;
  if (!(resolved instanceof Error)) return toRequest(plan, resolved, keeper, true);
  if (resolved.code !== 'ENOENT') throw resolved;
  // The keeper does not find that either, and reports it as it would any failure to start.
  return toRequest(plan, { file: '', argv: ['""'], env: [] }, keeper, true);
}

function toRequest(
  plan: Launch,
  resolved: Pick<Command, 'file' | 'argv' | 'env'>,
  keeper: string | ProcguardError,
  useKeeper: boolean,
): NativeTreeRequest {
  const { command, settings } = plan;
  return {
    ...toPolicy(settings, keeper),
    spare: spareFor(settings, [command.file, ...command.argv.slice(1)]),
    file: resolved.file,
    argv: terminated(resolved.argv),
    env: terminated(resolved.env),
    cwd: command.cwd ?? '',
    uid: command.uid,
    gid: command.gid,
    disclaim: settings.disclaim === true,
    stdio: plan.slots,
    shareTerminal: sharesTerminal(plan),
    pseudoTerminal: settings.pseudoTerminal,
    keeperLeadsSession: plan.emulatesTerminal === true,
    // Somebody who watches a terminal and presses Ctrl-C must not be shown a backlog.
    readsAhead: !settings.pseudoTerminal || plan.emulatesTerminal === true,
    leaveTerminal: plan.asNode === true,
    captureSockets: plan.asNode === true,
    useKeeper,
    mayFallBack: settings.containment === undefined,
    deadlines: plan.deadlines,
    watchesPeak: plan.watchesPeak === true,
  };
}

function neverStarted(errno: number, settings: GuardSettings, listener: TreeListener): Launched {
  const failed = { errno, syscall: 'spawn' };
  return { guard: guardOver(undefined, settings, listener), first: { failed } };
}

export function toPolicy(settings: GuardSettings, keeper = tryKeeperPath()): NativePolicy {
  const { leftovers, longestLinger, spare, resources, label = '' } = settings;
  const { killSignal: signal, gracePeriod, stopOrder: order } = settings;
  const keeperPath = typeof keeper === 'string' ? keeper : '';
  const terms = {
    stop: { signal, gracePeriod, order },
    leftovers,
    longestLinger,
    spare,
    resources,
  };
  return { ...terms, label, keeperPath, hasLibuv: isRealNode() };
}
