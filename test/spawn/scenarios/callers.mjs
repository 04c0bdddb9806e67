// What libraries do to a child that they take for Node's.
import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { vi } from 'vitest';
import { observe } from '../observe.mjs';
import { settled } from './support.mjs';

function replaceKill(child, replacement) {
  const calls = [];
  const kill = child.kill.bind(child);
  child.kill = (signal) => {
    calls.push(signal);
    return kill(replacement);
  };
  return calls;
}

// As the libraries that observe state do, it wraps whatever object is read through it.
const observed = (object) =>
  new Proxy(object, {
    get(target, key, receiver) {
      const value = Reflect.get(target, key, receiver);
      return value?.constructor === Object ? observed(value) : value;
    },
  });

export const callers = {
  'properties of their own': async (api) => {
    const child = api.spawn('sleep', ['60'], {});
    const names = ['exited', 'ended', 'label', 'identity', 'containment', 'stop', 'tree', 'ports'];
    for (const name of names) child[name] = false;
    child.kill();
    return [await observe(child), names.map((name) => child[name])];
  },
  'a replaced kill is what the timeout calls': async (api) => {
    const child = api.spawn('sleep', ['60'], { timeout: 20 });
    const calls = replaceKill(child, 'SIGTERM');
    return [await observe(child), calls.length];
  },
  'a replaced kill is what an abort calls': async (api) => {
    const controller = new AbortController();
    const child = api.spawn('sleep', ['60'], { signal: controller.signal });
    const calls = replaceKill(child, 'SIGKILL');
    setImmediate(() => controller.abort('late'));
    return [await observe(child), calls.length];
  },
  'a replaced kill that throws': async (api) => {
    let child;
    const result = await settled((done) => {
      child = api.execFile('sh', ['-c', 'echo too much; exec sleep 60'], { maxBuffer: 1 }, done);
      child.kill = () => {
        throw new Error('refused');
      };
    });
    delete child.kill;
    child.kill();
    return [result, await once(child, 'exit')];
  },
  'a patch of ChildProcess.prototype.kill': async (api) => {
    const patch = vi.spyOn(ChildProcess.prototype, 'kill');
    const child = api.spawn('sleep', ['60'], {});
    const seen = [child.kill('SIGHUP'), [...patch.mock.calls]];
    patch.mockRestore();
    return [seen, await observe(child)];
  },
  'a Proxy around the child': async (api) => {
    const child = observed(api.spawn('sleep', ['60'], {}));
    child.unref();
    child.ref();
    return [child instanceof ChildProcess, child.kill(), await observe(child)];
  },
  'the methods of a promise mixed into the child': async (api) => {
    const child = api.spawn('sleep', ['60'], {});
    const closed = once(child, 'close');
    Object.defineProperty(child, 'finally', { value: closed.finally.bind(closed) });
    child[Symbol.dispose]();
    return [await child.finally(() => {}), child.killed];
  },
};
