import { addon, isFailure, type NativeProcessRef, unreadableError } from '../binding/index.js';
import { checkBoolean, checkObject, checkPid, checkString, invalidValue } from '../errors/index.js';

/** Names one process for good, where its pid does so only for a while. Plain JSON. */
export interface ProcessIdentity {
  pid: number;
  /** Opaque. Tells apart the processes that have held the pid, and never moves with the clock. */
  startMarker: string;
  /** The program's path, as the OS reported it. */
  executable: string;
  /** Opaque. Names the boot and the pid namespace. */
  scope: string;
  /**
   * Opaque. Present where a sandbox hides the boot. Only the process that made such an identity
   * can check it, and to any other it is `'unknown'`.
   */
  localScope?: string;
  /** Opaque. Recognises the program's file after it is renamed. */
  image?: string;
  /** The process stays the same one after it execs another program. */
  followExec?: boolean;
}

/** Matches no scope by itself. Every release reads it as `'unknown'`, and so prunes nothing. */
const UNKNOWN_SCOPE = 'unknown';

export type Scope = Pick<ProcessIdentity, 'scope' | 'localScope'>;

let knownScope: Scope | undefined;

/** Throws if it cannot be read. */
export function currentScope(): Scope {
  if (knownScope) return knownScope;
  const scope = addon().currentScope();
  if (isFailure(scope)) throw unreadableError('the boot and pid namespace', scope);
  knownScope = scope.startsWith('local/') ? { scope: UNKNOWN_SCOPE, localScope: scope } : { scope };
  return knownScope;
}

/** Whether identities made here mean nothing to other processes. */
export function hasLocalScope(): boolean {
  return scopeIfReadable().localScope !== undefined;
}

export function compareScopes(a: Scope, b: Scope): 'same' | 'different' | 'unknown' {
  if (a.localScope !== undefined && a.localScope === b.localScope) return 'same';
  if (a.scope === UNKNOWN_SCOPE || b.scope === UNKNOWN_SCOPE) return 'unknown';
  if (a.scope === b.scope) return 'same';
  // A process of another pid namespace may well be running, under a pid that means nothing here.
  return bootOf(a.scope) === bootOf(b.scope) ? 'unknown' : 'different';
}

/** On Linux the pid namespace follows, after a slash. */
export function bootOf(scope: string): string {
  return scope.split('/', 1)[0] as string;
}

export function toIdentity(
  { pid, startMarker, executable, fileId }: NativeProcessRef & Program,
  followExec: boolean,
): ProcessIdentity {
  const identity: ProcessIdentity = { pid, startMarker, executable, ...scopeIfReadable() };
  if (fileId) identity.image = `${fileId}${pathSeal(executable)}`;
  if (followExec) identity.followExec = true;
  return identity;
}

/** A path, and an id of the file that holds whatever its path. Either is empty if unknown. */
export interface Program {
  executable: string;
  fileId: string;
}

export function programOf({ executable, image }: ProcessIdentity): Program {
  const seal = pathSeal(executable);
  return { executable, fileId: image?.endsWith(seal) ? image.slice(0, -seal.length) : '' };
}

export function checkProcessIdentity(
  name: string,
  value: unknown,
): asserts value is ProcessIdentity {
  checkObject(name, value);
  const { pid, startMarker, executable, scope, localScope, image, followExec } =
    value as ProcessIdentity;
  checkPid(`${name}.pid`, pid);
  checkFilled(`${name}.startMarker`, startMarker);
  checkString(`${name}.executable`, executable);
  checkFilled(`${name}.scope`, scope);
  if (localScope !== undefined) checkFilled(`${name}.localScope`, localScope);
  if (image !== undefined) checkString(`${name}.image`, image);
  if (followExec !== undefined) checkBoolean(`${name}.followExec`, followExec);
}

function checkFilled(name: string, value: unknown): void {
  checkString(name, value);
  if (value === '') throw invalidValue(name, 'cannot be empty', value);
}

function scopeIfReadable(): Scope {
  try {
    return currentScope();
  } catch {
    return { scope: UNKNOWN_SCOPE };
  }
}

// An image speaks only for the path that it was read with. Otherwise it would overrule whoever
// writes `{ ...identity, executable }` to ask about another program. The hash is 32-bit FNV-1a.
function pathSeal(path: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < path.length; at++) hash = Math.imul(hash ^ path.charCodeAt(at), 0x1000193);
  return `@${(hash >>> 0).toString(36)}`;
}
