import { basename } from 'node:path';
import { existsSync } from '../runtime/index.js';
import { startingBlockSizes } from './starting-blocks.js';

/**
 * Whether a process has written a title over its arguments, as Redis, nginx and `process.title` do.
 * No system says so. A title takes the place of the first word and is followed by padding, or by
 * what it left of the arguments. `paths` are those of the program.
 */
export function isTitle(
  pid: number,
  [first = '', ...rest]: readonly string[],
  paths: string[],
): boolean {
  // Windows keeps the title apart from the command line.
  if (process.platform === 'win32') return false;
  if (rest.length > 0 && rest.every((word) => word.trim() === '')) return true;
  const room = rest.length === 0 ? startingBlockSizes(pid)?.arguments : undefined;
  if (room !== undefined && room > Buffer.byteLength(first) + 1) return true;
  if (paths.some((path) => basename(path) === basename(first))) return false;
  // A link or a launcher may give the program another name, but hardly one that reads as a phrase.
  return (rest.length === 0 || /[\s:]/.test(basename(first))) && !existsSync(first);
}
