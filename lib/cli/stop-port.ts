import { isIP, SocketAddress } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { InvalidArgumentError } from 'commander';
import { Detail, type ProcessRow, readRows } from '../binding/index.js';
import { toIdentity } from '../identity/index.js';
import { emptyReport } from '../signal/index.js';
import { type ListeningPort, listeningPorts, ownersOf } from '../snapshot/index.js';
import { areOneServer } from './one-server.js';
import type { Outcome } from './output.js';
import { type StopFlags, stopAll } from './stop.js';

export interface PortFlags extends StopFlags {
  port: number;
  udp?: boolean;
  address?: string;
  all?: boolean;
}

// Windows takes a socket out of its tables a moment after the owner has ended.
const LOOKS_AT_PORT = 10;
const PAUSE_BETWEEN_LOOKS = 50;

/** In the spelling of a listing. */
export function parseAddress(text: string): string {
  const version = isIP(text);
  if (version === 0)
    throw new InvalidArgumentError('Give an IP address, such as 127.0.0.1 or ::1.');
  return new SocketAddress({ address: text, family: version === 4 ? 'ipv4' : 'ipv6' }).address;
}

/** Stops only those that hold the port now: chasing a supervisor's restarts would never end. */
export async function freePort(flags: PortFlags): Promise<Outcome> {
  const { port, dryRun } = flags;
  const [sockets, everyOwner] = await Promise.all([listeningPorts({ port }), ownersOf(port)]);
  const isMeant = (socket: ListeningPort) =>
    socket.protocol === protocolOf(flags) && socket.address === (flags.address ?? socket.address);
  const meant = sockets.filter(isMeant);
  const owners = everyOwner.filter(({ pid }) => meant.some((socket) => socket.pid === pid));
  const describe = (socket: ListeningPort) => describeSocket(socket, everyOwner);

  if (!flags.all && owners.length > 0 && !areOneServer(meant, await kinAmong(owners, meant))) {
    const advice = 'so none was stopped. Choose with --address, or give --all';
    return {
      data: { ...emptyReport(), port, free: false, others: sockets },
      lines: [],
      complaints: [
        `Port ${port} is held by unrelated processes, ${advice}`,
        ...meant.map(describe),
      ],
      failed: true,
    };
  }

  const outcome = await stopAll(owners.map(identityOf), flags);
  // A socket on every address is in the way of the one that was asked for, unless both were bound.
  const isInTheWay = (socket: ListeningPort) =>
    isMeant(socket) || (meant.length === 0 && covers(socket, flags));
  const left = await remainingOn(
    port,
    isInTheWay,
    dryRun || owners.length === 0 ? 1 : LOOKS_AT_PORT,
  );
  const held = left.filter(isInTheWay);
  const isOwned = ({ pid }: ListeningPort) => owners.some((owner) => owner.pid === pid);
  const obstacles = dryRun ? held.filter((socket) => !isOwned(socket)) : held;
  const others = left.filter((socket) => !isInTheWay(socket) && !isOwned(socket));
  const free = held.length === 0;
  return {
    data: { ...outcome.data, port, free, others },
    lines: [
      ...outcome.lines,
      ...(free ? [`Port ${port} is free.`] : []),
      ...others.map((socket) => `Left alone: ${describe(socket)}.`),
    ],
    complaints: [
      ...(outcome.complaints ?? []),
      ...new Set(obstacles.map((socket) => whyInUse(socket, isOwned(socket), isMeant(socket)))),
    ],
    failed: outcome.failed || obstacles.length > 0,
  };
}

function protocolOf({ udp }: PortFlags): ListeningPort['protocol'] {
  return udp ? 'udp' : 'tcp';
}

function covers({ protocol, address }: ListeningPort, flags: PortFlags): boolean {
  if (protocol !== protocolOf(flags)) return false;
  return address === '::' || (address === '0.0.0.0' && isIP(flags.address ?? '') === 4);
}

/** The pids of each owner and its descendants. Not read where one address already unites them. */
async function kinAmong(owners: ProcessRow[], sockets: ListeningPort[]): Promise<number[][]> {
  if (areOneServer(sockets, [])) return [];
  const families = owners.map(async (owner) => [owner, ...(await readRows(Detail.basic, owner))]);
  return (await Promise.all(families)).map((rows) => rows.map(({ pid }) => pid));
}

function identityOf({ pid, startMarker, name, executable, fileId = '' }: ProcessRow) {
  return toIdentity({ pid, startMarker, executable: executable || name, fileId }, true);
}

async function remainingOn(
  port: number,
  isAwaited: (socket: ListeningPort) => boolean,
  looks: number,
): Promise<ListeningPort[]> {
  const left = await listeningPorts({ port });
  if (!left.some(isAwaited) || looks === 1) return left;
  await delay(PAUSE_BETWEEN_LOOKS);
  return remainingOn(port, isAwaited, looks - 1);
}

function describeSocket({ protocol, address, pid }: ListeningPort, owners: ProcessRow[]): string {
  const name = owners.find((owner) => owner.pid === pid)?.name ?? 'a process';
  const holder = pid === undefined ? 'a process that cannot be seen' : `${name} (PID ${pid})`;
  return `${holder}, on ${protocol} ${address}`;
}

function whyInUse({ port, address, pid }: ListeningPort, wasOwner: boolean, isMeant: boolean) {
  if (pid === undefined) {
    return `Port ${port} is held by a process that cannot be seen, such as another user's`;
  }
  if (!isMeant)
    return `Port ${port} is held on every address by PID ${pid}: give --address ${address}`;
  return wasOwner
    ? `Port ${port} is still held by PID ${pid}`
    : `Port ${port} is now held by PID ${pid}: something may be restarting the server`;
}
