import type { ListeningPort } from '../snapshot/index.js';

type Socket = Pick<ListeningPort, 'address' | 'pid'>;

/**
 * Whether the sockets of a port all hang together: by their address, by their process, or by one of
 * the `families`, each the pids of a process and its descendants.
 */
export function areOneServer(sockets: readonly Socket[], families: readonly number[][]): boolean {
  const areLinked = (a: Socket, b: Socket) => {
    if (a.address === b.address) return true;
    const [one, other] = [a.pid, b.pid];
    if (one === undefined || other === undefined) return false;
    return one === other || families.some((pids) => pids.includes(one) && pids.includes(other));
  };
  const server = new Set(sockets.slice(0, 1));
  // A set's iterator also visits what is added on the way.
  for (const member of server) {
    for (const socket of sockets)
      if (!server.has(socket) && areLinked(member, socket)) server.add(socket);
  }
  return server.size === sockets.length;
}
