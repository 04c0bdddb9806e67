import type { ChildProcess } from 'node:child_process';
import { ProcguardError } from '../errors/index.js';

/**
 * libuv copies a socket into the process that opened the channel's other end. For our channels that
 * is the host, so the child would be told of a socket that it does not have.
 */
export function refuseSendingHandles(child: ChildProcess): void {
  const { send } = child;
  child.send = (...parameters: unknown[]): boolean => {
    if (typeof parameters[1] === 'object' && parameters[1] !== null) {
      const message = 'On Windows, a socket or server cannot be sent to a guarded child';
      throw new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message);
    }
    return Reflect.apply(send, child, parameters);
  };
}
