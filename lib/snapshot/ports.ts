import {
  addon,
  Detail,
  holdingLoop,
  isFailure,
  type NativePort,
  type NativeProcessRef,
  type ProcessRow,
  readRows,
  unreadableError,
} from '../binding/index.js';
import { checkInteger, checkObject, checkPid, invalidType } from '../errors/index.js';
import { sameMarker } from '../identity/index.js';
import { readUnlessHidden } from './protected.js';

/** A TCP socket that listens, or a UDP socket that is bound, with one process that has it open. */
export interface ListeningPort {
  port: number;
  /** Such as `'127.0.0.1'` or `'::1'`. `'0.0.0.0'` and `'::'` stand for every address. */
  address: string;
  protocol: 'tcp' | 'udp';
  /** Absent if the owner is hidden, as another user's process is. */
  pid?: number;
}

export interface PortQuery {
  port?: number | undefined;
  /** These processes alone, without their descendants. */
  pids?: readonly number[] | undefined;
}

export const MAX_PORT = 65535;
const ANY_PORT = 0;
const UNKNOWN_START = '0';

/** The ports that are listened on, in ascending order. */
export async function listeningPorts(query: PortQuery = {}): Promise<ListeningPort[]> {
  checkObject('query', query);
  const { port, pids } = query;
  if (port !== undefined) checkPort('query.port', port);
  return present(
    await readPorts(port ?? ANY_PORT, pids === undefined ? undefined : holdersOf(pids)),
  );
}

/** A process that has ended has none, whoever has its pid now. */
export async function portsOf(processes: readonly NativeProcessRef[]): Promise<ListeningPort[]> {
  return present(await readPorts(ANY_PORT, processes));
}

/** The TCP port under the lowest descriptor, as a rule the first that was opened. POSIX only. */
export async function firstPortOf(pid: number): Promise<number | undefined> {
  if (process.platform === 'win32') return undefined;
  const ports = await readPorts(ANY_PORT, holdersOf([pid]));
  return ports.find(({ protocol, owner }) => protocol === 'tcp' && owner)?.port;
}

/** The processes that listen on a port, in full detail, as far as they can be read. */
export async function ownersOf(port: number): Promise<ProcessRow[]> {
  const owners = (await readPorts(port)).flatMap(({ owner }) => owner ?? []);
  const markers = new Map(owners.map(({ pid, startMarker }) => [pid, startMarker]));
  const rows = await Promise.all([...markers.keys()].map((pid) => readRows(Detail.full, pid)));
  return rows.flat().filter((row) => sameMarker(row.startMarker, markers.get(row.pid) ?? ''));
}

export function checkPort(name: string, value: unknown): asserts value is number {
  checkInteger(name, value, MAX_PORT);
}

function holdersOf(pids: readonly number[]): NativeProcessRef[] {
  if (!Array.isArray(pids)) throw invalidType('query.pids', 'an instance of Array', pids);
  for (const [index, pid] of pids.entries()) checkPid(`query.pids[${index}]`, pid);
  return [...new Set(pids)].flatMap((pid) => {
    const row = readUnlessHidden(pid, Detail.marker);
    return row === 'hidden' ? { pid, startMarker: UNKNOWN_START } : (row ?? []);
  });
}

async function readPorts(
  port: number,
  processes?: readonly NativeProcessRef[],
): Promise<NativePort[]> {
  if (processes?.length === 0) return [];
  const ports = await holdingLoop(addon().readPorts(port, processes));
  if (isFailure(ports)) throw unreadableError('the listening ports', ports);
  return ports;
}

/** A process can have one socket under many descriptors, or many on one address. */
function present(ports: NativePort[]): ListeningPort[] {
  const distinct = new Map<string, ListeningPort>();
  for (const { port, address, protocol, owner } of ports) {
    const entry = { port, address, protocol, ...(owner && { pid: owner.pid }) };
    distinct.set(`${port} ${protocol} ${address} ${owner?.pid}`, entry);
  }
  return [...distinct.values()].sort(
    (a, b) =>
      a.port - b.port ||
      compareText(a.protocol + a.address, b.protocol + b.address) ||
      (a.pid ?? 0) - (b.pid ?? 0),
  );
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
