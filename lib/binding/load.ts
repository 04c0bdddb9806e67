import { join } from 'node:path';
import { ProcguardError } from '../errors/index.js';
import type { Addon } from './addon.js';

const directory = join(__dirname, '..', 'prebuilds', `${process.platform}-${process.arch}`);
let loaded: Addon | ProcguardError | undefined;

/** The addon, loaded on first use, or the reason why there is none. */
export function tryAddon(): Addon | ProcguardError {
  if (loaded) return loaded;
  const module = { exports: {} };
  try {
    process.dlopen(module, join(directory, 'procguard.node'));
    loaded = module.exports as Addon;
  } catch (cause) {
    loaded = new ProcguardError('ERR_PROCGUARD_UNAVAILABLE', `No addon in ${directory}`, { cause });
  }
  return loaded;
}

export function addon(): Addon {
  const result = tryAddon();
  if (result instanceof ProcguardError) throw result;
  return result;
}

/** A path at which the keeper can be executed, or the reason why there is none. */
export function tryKeeperPath(): string | ProcguardError {
  return join(
    directory,
    process.platform === 'win32' ? 'procguard-keeper.exe' : 'procguard-keeper',
  );
}
