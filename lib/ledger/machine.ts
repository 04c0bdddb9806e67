// A home directory may be mounted on several machines. To each, the others' boots look just like its
// own earlier ones, whose processes have all ended.
import { readFileSync } from 'node:fs';
import { currentScope } from '../identity/index.js';
import { unlessMissing } from './failures.js';
import { digest } from './store/index.js';
import type { LedgerRecord } from './types.js';

let known: Pick<LedgerRecord, 'machine'> | undefined;

/** The field by which a record names this machine. Empty where the machine has no id. */
export function thisMachine(): Pick<LedgerRecord, 'machine'> {
  try {
    known ??= readMachine();
    return known;
  } catch {
    return {};
  }
}

function readMachine(): Pick<LedgerRecord, 'machine'> {
  if (process.platform !== 'linux') return {};
  const id = unlessMissing(() => readFileSync('/etc/machine-id', 'latin1').trim()) ?? '';
  // The id itself is meant to stay private.
  return /^[0-9a-f]{32}$/.test(id) ? { machine: digest(`procguard ${id}`) } : {};
}

export function isOfAnotherMachine(stored: Pick<LedgerRecord, 'identity' | 'machine'>): boolean {
  const [theirs, ours] = [stored.identity.scope, currentScope().scope];
  if (theirs === ours) return false;
  if (systemOf(theirs) !== systemOf(ours)) return true;
  return stored.machine !== undefined && stored.machine !== thisMachine().machine;
}

/** Each OS spells a scope in its own way, and that of Windows is the name of the machine. */
function systemOf(scope: string): string {
  if (scope.startsWith('win32:')) return scope;
  return scope.includes('/') ? 'linux' : 'darwin';
}
