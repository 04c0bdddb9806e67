import type { ProcguardError } from '../errors/index.js';
import { readFileSync, statSync } from '../runtime/index.js';
import { isShortage, noKeeper } from './load-errors.js';
import { keeperName } from './locations.js';
import { isRunnable, privateCopy, restoreRunBit } from './runnable.js';

/**
 * The keeper that came with the loaded addon, whatever becomes of the package afterwards. It holds
 * the bytes: a descriptor would not withstand a copy over the file, and would be one more to leak.
 */
export class HeldKeeper {
  readonly #installed: string;
  #bytes: Buffer | undefined;
  #place: { path: string; stamp: string } | undefined;
  #problem: ProcguardError | undefined;

  constructor(installed: string) {
    this.#installed = installed;
    try {
      const stamp = stampOf(installed);
      // A keeper that may be executed but not read serves for as long as it stays.
      if (stamp && isRunnable(installed)) this.#place = { path: installed, stamp };
      this.#bytes = readFileSync(installed);
    } catch (error) {
      this.#problem = noKeeper(installed, error as Error);
    }
  }

  /** Where it can be executed now: the installed file while that is the same, or else a copy. */
  path(): string | ProcguardError {
    if (!isShortage(this.#problem)) {
      if (this.#place && stampOf(this.#place.path) === this.#place.stamp) return this.#place.path;
      if (this.#problem) return this.#problem;
    }
    try {
      this.#bytes ??= readFileSync(this.#installed);
      const path = this.#runnable(this.#bytes);
      this.#place = { path, stamp: stampOf(path) ?? '' };
      this.#problem = undefined;
      return path;
    } catch (error) {
      this.#problem = noKeeper(this.#installed, error as Error);
      return this.#problem;
    }
  }

  #runnable(bytes: Buffer): string {
    const file = this.#installed;
    const isUsable = holds(file, bytes) && (isRunnable(file) || restoreRunBit(file));
    return isUsable ? file : privateCopy(keeperName, bytes);
  }
}

/** Changes when the file is replaced, written to or loses its run bit. */
function stampOf(file: string): string | undefined {
  try {
    const { dev, ino, size, mode, ctimeMs } = statSync(file);
    return `${dev} ${ino} ${size} ${mode} ${ctimeMs}`;
  } catch {
    return undefined;
  }
}

function holds(file: string, bytes: Buffer): boolean {
  try {
    return readFileSync(file).equals(bytes);
  } catch {
    return false;
  }
}
