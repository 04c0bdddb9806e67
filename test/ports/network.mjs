import { fileURLToPath } from 'node:url';
import { isolated } from '../identity/scenario.mjs';
import { compile } from '../identity/specimens.mjs';

const cli = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** A `via` under which an undumpable process cannot be read, as another user's cannot. */
export const UNPRIVILEGED = ['setpriv', '--bounding-set=-sys_ptrace', '--inh-caps=-all'];

/**
 * As `isolated`, in a network that has only a loopback interface and no port in use. `input` also
 * has `listener`, the options with which `launch` starts listener.c, and `cli`.
 */
export function inOwnNetwork(context, body, { via = [], input, env } = {}) {
  const file = compile('cc', ['test/ports/fixtures/listener.c'], ['-pthread']);
  return isolated(context, body, {
    via: [compile('cc', ['test/ports/fixtures/own-network.c']), ...via],
    input: { ...input, listener: { file }, cli },
    env,
  });
}

export function tcp(address, port, pid) {
  return { port, address, protocol: 'tcp', ...(pid && { pid }) };
}

export function udp(address, port, pid) {
  return { ...tcp(address, port, pid), protocol: 'udp' };
}
