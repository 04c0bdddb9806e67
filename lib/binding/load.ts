import { join, toNamespacedPath } from 'node:path';
import { ProcguardError } from '../errors/index.js';
import { existsSync, readFileSync, setImmediate } from '../runtime/index.js';
import type { Addon } from './addon.js';
import { HeldKeeper } from './held-keeper.js';
import { type Attempt, isShortage, noAddon } from './load-errors.js';
import { addonName, candidateDirectories, hostTarget, keeperName } from './locations.js';
import { privateCopy } from './runnable.js';

export { isShortage };

interface Binaries {
  addon: Addon;
  keeper: HeldKeeper;
}

// RTLD_LAZY | RTLD_NODELETE, which macOS has no linker flag for. Our threads and signal handlers
// outlive the Worker that loaded the addon.
const lazyAndNeverUnloaded = 0x81;

let binaries: Binaries | ProcguardError | undefined;

/** The addon, loaded on first use, or the reason why there is none. */
export function tryAddon(): Addon | ProcguardError {
  const found = tryBinaries();
  return found instanceof ProcguardError ? found : found.addon;
}

export function addon(): Addon {
  const result = tryAddon();
  if (result instanceof ProcguardError) throw result;
  return result;
}

/** A path at which the keeper can be executed, or the reason why there is none. */
export function tryKeeperPath(): string | ProcguardError {
  const found = tryBinaries();
  return found instanceof ProcguardError ? found : found.keeper.path();
}

function tryBinaries(): Binaries | ProcguardError {
  if (binaries === undefined || isShortage(binaries)) binaries = findBinaries();
  return binaries;
}

function findBinaries(): Binaries | ProcguardError {
  const target = hostTarget();
  const attempts: Attempt[] = [];
  for (const directory of candidateDirectories(target)) {
    const file = join(directory, addonName);
    try {
      if (existsSync(file)) {
        return { addon: loadAddon(file), keeper: new HeldKeeper(join(directory, keeperName)) };
      }
      attempts.push({ directory });
    } catch (error) {
      attempts.push({ directory, error: error as Error });
    }
  }
  return noAddon(target, attempts);
}

function loadAddon(file: string): Addon {
  try {
    return dlopen(file);
  } catch (error) {
    // What glibc, musl and macOS say of a library on a noexec mount.
    if (!/failed to map segment|not permitted|mmap/i.test((error as Error).message)) throw error;
    try {
      return dlopen(privateCopy(addonName, readFileSync(file)));
    } catch (cause) {
      throw new Error(`it seems to be on a noexec mount, and ${(cause as Error).message}`, {
        cause: error,
      });
    }
  }
}

function dlopen(file: string): Addon {
  const module = { exports: {} };
  // LoadLibrary takes a long path only in its namespaced form.
  const path = toNamespacedPath(file);
  if (process.platform === 'darwin') process.dlopen(module, path, lazyAndNeverUnloaded);
  else process.dlopen(module, path);
  const loaded = module.exports as Addon;
  loaded.yieldThrough(setImmediate);
  return loaded;
}
