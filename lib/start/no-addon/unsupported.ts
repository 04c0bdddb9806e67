// This back end gains no features. Every option and operation that it lacks is answered here.
import { tryAddon } from '../../binding/index.js';
import { ProcguardError } from '../../errors/index.js';
import { addsToShared, type GuardSettings, warnOfIgnored } from '../../request/index.js';

export function checkUnsupportedOptions(settings: GuardSettings): void {
  if (settings.resources) throw unsupported("The option 'resources'");
  if (settings.pseudoTerminal) throw unsupported('A pseudo-terminal');
  const ignored = [];
  if (addsToShared(settings.spare)) ignored.push('spare');
  if (settings.stopOrder === 'parents-first') ignored.push('stopOrder');
  warnOfIgnored(settings, ignored, 'a command that is started without the addon');
}

export class UnsupportedOperations {
  ports(): never {
    throw unsupported('ports()');
  }

  usage(): never {
    throw unsupported('usage()');
  }

  answer(): never {
    throw unsupported('A pseudo-terminal');
  }

  inputWaiter(): never {
    throw unsupported('Waiting for a prompt');
  }

  pauseOutput(): never {
    throw unsupported('Pausing the output');
  }

  resize(): never {
    throw unsupported('A pseudo-terminal');
  }

  terminalModes(): never {
    throw unsupported('A pseudo-terminal');
  }

  foreground(): never {
    throw unsupported('A pseudo-terminal');
  }

  /** Nobody else holds an end of its pipes. */
  noteClosed(): void {}

  /** Its deadlines are timers of the event loop, so nobody else needs to hear that it turns. */
  attend(): void {}
}

function unsupported(feature: string): ProcguardError {
  const cause = tryAddon() as ProcguardError;
  const message = `${feature} needs the addon. ${cause.message}`;
  return new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message, { cause });
}
