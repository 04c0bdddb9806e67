// A service's environment may hold secrets. It is read just before the stop and kept here, where
// neither the disk nor anything that prints a sweep can reach it.

import { isUtf8 } from 'node:buffer';
import { checkIdentity, type ProcessIdentity } from '../identity/index.js';
import { readFileSync } from '../runtime/index.js';
import { startingBlockSizes } from './starting-blocks.js';
import type { Service } from './types.js';

/** These tie a process to the one that started it: an IPC channel, a cluster, a guarded tree. */
const OF_ITS_STARTER = /^(NODE_CHANNEL_(FD|SERIALIZATION_MODE)|NODE_UNIQUE_ID|PROCGUARD_TREE_.*)$/;

const environments = new WeakMap<ProcessIdentity, NodeJS.ProcessEnv>();

/** Returns whether it could be read. */
export function rememberEnvironment({ identity }: Service): boolean {
  const environment = readEnvironment(identity);
  if (environment) environments.set(identity, environment);
  return environment !== undefined;
}

export function environmentOf({ identity }: Service): NodeJS.ProcessEnv {
  const environment = environments.get(identity);
  // Unless that variable is named, spawn adds the caller's.
  if (environment) return { NODE_V8_COVERAGE: undefined, ...environment };
  throw new Error(
    'its environment is not known, so pass `env`. It can be read only on Linux, unless a title ' +
      'has overwritten it, and is not in a sweep that was serialized',
  );
}

function readEnvironment(identity: ProcessIdentity): NodeJS.ProcessEnv | undefined {
  const { pid } = identity;
  const sizes = startingBlockSizes(pid);
  if (!sizes) return undefined;
  try {
    const block = readFileSync(`/proc/${pid}/environ`);
    // The kernel follows a title that runs on into the environment.
    const hasOverflowed = readFileSync(`/proc/${pid}/cmdline`).length > sizes.arguments;
    const isWhole = block.length === sizes.environment && !hasOverflowed;
    return isWhole && checkIdentity(identity) === 'same' ? parseEnvironment(block) : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for what has been written over, and for what `spawn` could not pass on unchanged. */
export function parseEnvironment(block: Buffer): NodeJS.ProcessEnv | undefined {
  const entries = block.toString().split('\0');
  if (!isUtf8(block) || entries.pop() !== '') return undefined;
  const variables = new Map<string, string>();
  for (const entry of entries) {
    const equals = entry.indexOf('=');
    if (equals < 1) return undefined;
    const name = entry.slice(0, equals);
    // Of two with one name, getenv finds the first.
    if (!variables.has(name) && !OF_ITS_STARTER.test(name)) {
      variables.set(name, entry.slice(equals + 1));
    }
  }
  return Object.fromEntries(variables);
}
