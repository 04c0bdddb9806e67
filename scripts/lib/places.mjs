import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Toolchains, shared by every clone. */
export const cache = process.env.PROCGUARD_CACHE || join(homedir(), '.cache', 'procguard');

export function buildTree(name) {
  const clone = createHash('sha256').update(root).digest('hex').slice(0, 12);
  return join(cache, 'build', clone, name);
}
