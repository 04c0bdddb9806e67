// What this machine cannot give is refused, or given up with a warning.
import { type Addon, tryAddon } from '../binding/index.js';
import { ProcguardError, warnOnce } from '../errors/index.js';
import { addsToShared, type GuardSettings, warnOfIgnored } from '../request/index.js';

let pseudoTerminals: boolean | undefined;

/** Goes on with the weaker guarantee, loudly, unless the caller chose one of the two. */
export function fallBack(settings: GuardSettings, reason: ProcguardError): void {
  if (settings.containment === 'tree') throw reason;
  if (settings.containment === 'group') return;
  const binding = tryAddon();
  const hasBackstop = !(binding instanceof Error) && binding.features().kernelBackstop;
  const escapes = `a descendant escapes by leaving its process group${hasBackstop ? '' : ', as all do at a SIGKILL or crash of this process'}`;
  const message = `Falling back to containment 'group', which ${escapes}. ${reason.message}`;
  warnOnce('PROCGUARD_FALLBACK', message);
}

export function goUnguarded(settings: GuardSettings, reason: ProcguardError): void {
  if (settings.containment === 'tree') throw reason;
  const message = `The commands of spawnSync(), execSync() and execFileSync() are not guarded: a timeout signals only the command itself, and nothing ends with this process. ${reason.message}`;
  warnOnce('PROCGUARD_FALLBACK', message, 'blocking');
}

export function checkEnforceable(binding: Addon, settings: GuardSettings): void {
  if (settings.resources && !binding.features().processTable) {
    const message =
      "The option 'resources' cannot be enforced: other processes cannot be read here";
    throw new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message);
  }
  if (settings.pseudoTerminal && !hasPseudoTerminals(binding)) {
    throw new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', 'Pseudo-terminals cannot be made here');
  }
  if (!addsToShared(settings.spare)) return;
  if (!binding.features().processTable) {
    warnOfIgnored(settings, ['spare'], 'a tree whose processes cannot be read');
  } else if (!binding.features().sparesOnHostDeath) {
    warnOfWeaker('spare', 'does not hold on this platform if this process crashes or is killed');
  }
}

// Unlike the other features, this cannot change, and asking probes them all.
function hasPseudoTerminals(binding: Addon): boolean {
  pseudoTerminals ??= binding.features().pseudoTerminals;
  return pseudoTerminals;
}

/** For a tree that the host holds itself, and so cannot look after while it is suspended or dying. */
export function warnOfNoKeeper({ spare, resources }: GuardSettings, wantsJobControl = false): void {
  const without = "holds without a keeper (containment 'tree')";
  if (spare.programs.length > 0) {
    warnOfWeaker(
      'spare.programs',
      `${without} only if this process does not crash and is not killed`,
    );
  }
  if (resources) warnOfWeaker('resources', `${without} only while this process is not suspended`);
  if (wantsJobControl) {
    warnOfWeaker(
      'terminal',
      "has no job control without a keeper (containment 'tree'): the command's exit hangs up what it leaves running, and Ctrl-Z does not suspend it",
    );
  }
}

function warnOfWeaker(option: string, limit: string): void {
  warnOnce('PROCGUARD_WEAKER_OPTION', `The option '${option}' ${limit}.`, option);
}
