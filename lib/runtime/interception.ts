// The hooks sit below the functions of node:child_process. So they also catch a function that was
// imported earlier, and checks, streams, messages and errors remain Node's own work.
import { childProcess } from './builtins.js';
import type { ProcessWrap } from './child-handle.js';
import { type NodeRequest, type NodeSyncResult, syncBinding } from './node-request.js';
import { loadWithSpareHandles } from './spare-handles.js';

/** Other copies and versions of this library call it too, so it can only be added to. */
export interface Interceptor {
  spawn(wrap: ProcessWrap, request: NodeRequest, nodeSpawn: () => number): number;
  /** Undefined leaves it to Node. */
  spawnSync(request: NodeRequest): NodeSyncResult | undefined;
  /** `process.kill` has been called. */
  signalled(pid: number, signal: number): void;
}

interface Hooks {
  /** The last one decides. */
  interceptors: Interceptor[];
  remove(): void;
}

type Method = (this: never, ...parameters: never[]) => unknown;

const HOOKS = Symbol.for('procguard.hooks');

/** Has `interceptor` start this thread's processes, until the result is called. */
export function intercept(interceptor: Interceptor, rank: 'highest' | 'lowest'): () => void {
  // Test runners give each file its own globals and `process`, but not its own ChildProcess.
  const { ChildProcess } = loadWithSpareHandles();
  const hooks: Hooks = Reflect.get(ChildProcess, HOOKS) ?? installHooks();
  Object.defineProperty(ChildProcess, HOOKS, { value: hooks, configurable: true });
  const { interceptors } = hooks;
  interceptors.splice(rank === 'lowest' ? 0 : interceptors.length, 0, interceptor);
  return () => {
    if (!interceptors.includes(interceptor)) return;
    interceptors.splice(interceptors.indexOf(interceptor), 1);
    if (interceptors.length > 0) return;
    Reflect.deleteProperty(ChildProcess, HOOKS);
    hooks.remove();
  };
}

function installHooks(): Hooks {
  const interceptors: Interceptor[] = [];
  const binding = syncBinding();
  const undoings = [
    hook(childProcess().ChildProcess.prototype, 'spawn', (proceed, child, [request]) => {
      const wrap: ProcessWrap | null | undefined = Reflect.get(child, '_handle');
      const interceptor = interceptors.at(-1);
      // Our own `spawn` passes through here too, with a handle of its making.
      if (!interceptor || wrap?.constructor?.name !== 'Process') return proceed();
      const undo = hook(wrap, 'spawn', (nodeSpawn) =>
        interceptor.spawn(wrap, request as NodeRequest, nodeSpawn as () => number),
      );
      try {
        return proceed();
      } finally {
        undo();
      }
    }),
    binding &&
      hook(binding, 'spawn', (proceed, _, [request]) => {
        return interceptors.at(-1)?.spawnSync(request as NodeRequest) ?? proceed();
      }),
    hook(process, '_kill', (proceed, _, [pid, signal]) => {
      for (const interceptor of interceptors) interceptor.signalled(Number(pid), Number(signal));
      return proceed();
    }),
  ];
  return {
    interceptors,
    remove() {
      for (const undo of undoings) undo?.();
    },
  };
}

/** Returns its undoing, which leaves the method alone if somebody has patched it since. */
function hook(
  owner: object,
  name: string,
  around: (proceed: () => unknown, self: object, parameters: unknown[]) => unknown,
): () => void {
  const original: Method = Reflect.get(owner, name);
  function hooked(this: object, ...parameters: unknown[]): unknown {
    return around(() => Reflect.apply(original, this, parameters), this, parameters);
  }
  Reflect.set(owner, name, hooked);
  return () => {
    if (Reflect.get(owner, name) === hooked) Reflect.set(owner, name, original);
  };
}
