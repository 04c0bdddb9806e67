import { join } from 'node:path';
import { ProcguardError } from '../errors/index.js';
import { readFileSync } from '../runtime/index.js';
import { addonName, keeperName, usesMusl } from './locations.js';

export interface Attempt {
  directory: string;
  /** Absent if there is no addon in the directory. */
  error?: Error;
}

const relocate = `set PROCGUARD_BINARIES to a directory that holds ${addonName} and ${keeperName}`;

/** Whether a binary is missing only for a passing lack of descriptors or memory. */
export function isShortage(result: unknown): boolean {
  const shortage = /too many open files|no file descriptors|allocate memory|out of memory/i;
  return result instanceof ProcguardError && shortage.test(result.message);
}

export function noAddon(target: string, attempts: Attempt[]): ProcguardError {
  const lines = [
    `procguard has no usable addon for ${target}.`,
    ...attempts.map(({ directory, error }) => {
      const file = join(directory, addonName);
      return `  ${file}: ${error ? `${libcMismatch(file)}${error.message}` : 'not found'}`;
    }),
    process.env.PROCGUARD_BINARIES
      ? 'PROCGUARD_BINARIES is set, so no other place was tried: correct it, or unset it.'
      : `If procguard was bundled or moved, ${relocate}.`,
    'To build them (Linux, macOS or Windows, with a C++20 compiler and Python), run:',
    '  npx node-gyp rebuild -C node_modules/procguard/native',
  ];
  const cause = attempts.find(({ error }) => error)?.error;
  return new ProcguardError('ERR_PROCGUARD_UNAVAILABLE', lines.join('\n'), cause && { cause });
}

export function noKeeper(file: string, cause: NodeJS.ErrnoException): ProcguardError {
  const message =
    cause.code === 'ENOENT'
      ? `procguard's keeper is missing: ${file}. Reinstall the package, or ${relocate}.`
      : `procguard's keeper ${file} cannot be executed: ${cause.message}. ` +
        `Give it its run bit (chmod +x) on a mount without noexec, or ${relocate}.`;
  return new ProcguardError('ERR_PROCGUARD_UNAVAILABLE', message, { cause });
}

/** The dynamic linker's own words for this name neither C library. */
function libcMismatch(file: string): string {
  try {
    const bytes = readFileSync(file);
    if (process.platform !== 'linux' || !bytes.subarray(0, 4).includes('ELF')) return '';
    const wanted = bytes.includes('GLIBC_') ? 'glibc' : 'musl';
    const present = usesMusl() ? 'musl' : 'glibc';
    return wanted === present ? '' : `built for ${wanted}, but this process uses ${present}: `;
  } catch {
    return '';
  }
}
