import { readFileSync } from '../runtime/index.js';

// As proc(5) numbers them.
const FIELD_AFTER_NAME = 3;
const ARG_START_FIELD = 48;

/** How many bytes of arguments and of environment a process was started with. Only Linux tells. */
export function startingBlockSizes(
  pid: number,
): { arguments: number; environment: number } | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const addresses = fields.slice(ARG_START_FIELD - FIELD_AFTER_NAME).map(BigInt);
    const [argStart = 0n, argEnd = 0n, envStart = 0n, envEnd = 0n] = addresses;
    // They are zero during an exec, and to whoever may not inspect the process.
    if (envEnd === 0n) return undefined;
    return { arguments: Number(argEnd - argStart), environment: Number(envEnd - envStart) };
  } catch {
    return undefined;
  }
}
