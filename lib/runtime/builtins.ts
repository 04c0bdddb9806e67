// Loaded on first use: together they cost several times what the rest of the import does.
import { isRealNode } from './host.js';
import { unmocked } from './originals.js';

export function childProcess(): typeof import('node:child_process') {
  return unmocked('node:child_process') ?? require('node:child_process');
}

export function net(): typeof import('node:net') {
  return unmocked('node:net') ?? require('node:net');
}

export function tty(): typeof import('node:tty') {
  return unmocked('node:tty') ?? require('node:tty');
}

/** False only where node:child_process is known to be still unloaded. */
export function hasChildProcess(): boolean {
  const loaded: string[] | undefined = Reflect.get(process, 'moduleLoadList');
  return !isRealNode() || loaded?.includes('NativeModule child_process') !== false;
}

function unloadedClass(): void {}

/**
 * Node's `ChildProcess`. An ES module cannot export a value lazily, so until something has loaded
 * node:child_process this is a proxy, which loads it on first use.
 */
export function childProcessClass(): typeof import('node:child_process').ChildProcess {
  if (hasChildProcess()) return childProcess().ChildProcess;
  return new Proxy(unloadedClass as never, {
    get: (_, key) => Reflect.get(childProcess().ChildProcess, key),
    apply: (_, self, parameters) => Reflect.apply(childProcess().ChildProcess, self, parameters),
    construct: (_, parameters, target) =>
      Reflect.construct(childProcess().ChildProcess, parameters, target),
  });
}
