/** Bun and Deno present Node's interface over an event loop of their own. */
export function isRealNode(): boolean {
  return process.versions.bun === undefined && process.versions.deno === undefined;
}

export function isMainThread(): boolean {
  return (require('node:worker_threads') as typeof import('node:worker_threads')).isMainThread;
}

/**
 * The NODE_OPTIONS that hand the host's permission model on to a child, on the versions of Node
 * that do so. Undefined if there is nothing to add.
 */
export function permissionFlagsFor(
  argv: readonly string[],
  nodeOptions: string | undefined,
): string | undefined {
  if (!('permission' in process) || !inheritsPermissions()) return undefined;
  const ownFlags = [...argv, ...(nodeOptions?.split(/\s+/) ?? [])];
  if (ownFlags.some((flag) => /^--permission(-audit)?$/.test(flag))) return undefined;
  const flags = process.execArgv.filter((flag) => /^--(permission|allow-(?!natives))/.test(flag));
  return flags.length === 0 ? undefined : [nodeOptions ?? '', ...flags].join(' ').trimStart();
}

/** For what Node's own functions do differently from one version to the next. */
export function nodeVersion(): [major: number, minor: number] {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  return [major, minor];
}

function inheritsPermissions(): boolean {
  const [major, minor] = nodeVersion();
  return major > 24 || (major === 24 && minor >= 4) || (major === 22 && minor >= 18);
}

/** False if Node's permission model forbids it. */
export function mayStartProcesses(): boolean {
  const { permission } = process as { permission?: { has(scope: string): boolean } };
  return permission?.has('child') ?? true;
}

/** The native half of one of Node's modules. The permission model hides them. */
export function nodeBinding<Binding>(name: string): Binding | undefined {
  if (!isRealNode()) return undefined;
  // `--pending-deprecation` would blame the application for this call.
  const wasQuiet = Reflect.get(process, 'noDeprecation');
  Reflect.set(process, 'noDeprecation', true);
  try {
    return Reflect.get(process, 'binding')(name);
  } catch {
    return undefined;
  } finally {
    if (wasQuiet === undefined) Reflect.deleteProperty(process, 'noDeprecation');
    else Reflect.set(process, 'noDeprecation', wasQuiet);
  }
}
