// Node makes a libuv handle for each child, which is never freed unless it has tried to spawn. Where
// that attempt costs a fork of the host, the handles of our children are used again instead.
import { AsyncResource } from 'node:async_hooks';
import { childProcess, hasChildProcess } from './builtins.js';
import { nodeBinding } from './host.js';
import { ESRCH } from './node-internals.js';

interface NativeHandle {
  pid?: number;
  spawn(...parameters: unknown[]): number;
  kill(signal: number): number;
  ref(): void;
  unref(): void;
  hasRef(): boolean;
  close(callback?: () => void): void;
  getAsyncId(): number;
  asyncReset(resource: object): void;
}

type HandleClass = new () => NativeHandle;

/** libuv 1.52 unlinks a handle that it refuses, and again when that is closed, which corrupts memory. */
export function canRefuseBeforeFork(): boolean {
  return Number(process.versions.uv.split('.')[1]) < 52;
}

/**
 * Loads node:child_process, which takes its class of handles as it loads. If something has loaded
 * it before, as Node does for a host with a message channel, each child costs the fork.
 */
export function loadWithSpareHandles(): ReturnType<typeof childProcess> {
  const isNeeded = process.platform === 'linux' && !hasChildProcess() && !canRefuseBeforeFork();
  const binding = isNeeded && nodeBinding<{ Process: HandleClass }>('process_wrap');
  if (!binding) return childProcess();
  const { Process } = binding;
  Reflect.set(binding, 'Process', deferredClass(Process));
  try {
    return childProcess();
  } finally {
    Reflect.set(binding, 'Process', Process);
  }
}

/** A handle that takes a native one only as it spawns: a spare, if it is to start no process. */
function deferredClass(Native: HandleClass): unknown {
  const spares: NativeHandle[] = [];
  // A spare must not keep the async context of its last child from collection.
  const idle = new AsyncResource('ProcguardSpares', { requireManualDestroy: true }).emitDestroy();

  class Deferred {
    declare pid: number | undefined;
    declare onexit: (...exit: unknown[]) => void;
    #native: NativeHandle | undefined;
    #isVain = false;

    expectNoProcess(): void {
      this.#isVain = true;
    }

    spawn(...parameters: unknown[]): number {
      const spare = this.#isVain ? spares.pop() : undefined;
      this.#native = spare ?? new Native();
      this.#shareOwner((key) => Reflect.get(this, key));
      if (spare) {
        spare.asyncReset(spare);
        spare.ref();
        return ESRCH;
      }
      if (this.#isVain) return this.#native.spawn(...parameters);
      Object.assign(this.#native, { onexit: (...exit: unknown[]) => this.onexit(...exit) });
      const answer = this.#native.spawn(...parameters);
      if (this.#native.pid !== undefined) this.pid = this.#native.pid;
      return answer;
    }

    // Without a process, libuv would signal pid 0, which is our whole group.
    kill(signal: number): number {
      return this.#native?.pid ? this.#native.kill(signal) : ESRCH;
    }

    ref(): void {
      this.#native?.ref();
    }

    unref(): void {
      this.#native?.unref();
    }

    hasRef(): boolean {
      return this.#native?.hasRef() ?? false;
    }

    getAsyncId(): number {
      return this.#native?.getAsyncId() ?? -1;
    }

    close(callback?: () => void): void {
      const native = this.#native;
      if (native && this.#isVain && !callback) this.#giveBack(native);
      else native?.close(callback);
    }

    #giveBack(native: NativeHandle): void {
      this.#shareOwner(() => undefined);
      this.#native = undefined;
      native.unref();
      idle.runInAsyncScope(() => native.asyncReset(native));
      spares.push(native);
    }

    // By a symbol, Node leads from an active handle to its `ChildProcess`.
    #shareOwner(value: (key: symbol) => unknown): void {
      for (const key of Object.getOwnPropertySymbols(this)) {
        Reflect.set(this.#native as object, key, value(key));
      }
    }
  }
  Object.setPrototypeOf(Deferred.prototype, Native.prototype);
  Object.defineProperty(Deferred.prototype, 'constructor', { value: Native });
  return Deferred;
}
