// A test runner fakes timers and mocks modules for the application's sake. Node's own functions do
// not notice, and neither may we: processes are real all the same.

// Under jest we run in a context of its making, with a copy of `process` whose functions are foreign.
const isSandboxed = !(process.dlopen instanceof Function);

/** The global object of Node's own context. */
export const nodeGlobal: typeof globalThis = isSandboxed
  ? (require('node:vm') as typeof import('node:vm')).runInThisContext('globalThis')
  : globalThis;

/** A built-in module, past the runner's `require`. Undefined if that is not needed, or before Node 20.16. */
export function unmocked<Module = never>(id: string): Module | undefined {
  if (!isSandboxed) return undefined;
  return (nodeGlobal.process as { getBuiltinModule?(id: string): unknown }).getBuiltinModule?.(
    id,
  ) as Module;
}
