// The conditions that no event announces. Each function looks once.
import { types } from 'node:util';
import { invalidValue } from '../errors/index.js';
import type { TreeGuard } from '../guard/index.js';
import { isDebuggerPort } from './debuggers.js';
import type { JobWait } from './types.js';

export type Look = () => Promise<JobWait | undefined>;

/** `named` is what the output has named, by port. */
export async function findUrl(
  guard: TreeGuard,
  named: [port: number, url: string][],
): Promise<JobWait | undefined> {
  if (named.length === 0) return undefined;
  const ports = new Set((await listenersOf(guard)).map(({ port }) => port));
  const found = named.find(([port]) => ports.has(port));
  return found && { met: 'url', url: found[1], port: found[0] };
}

export async function findPort(
  guard: TreeGuard,
  isWanted: (port: number) => boolean,
): Promise<JobWait | undefined> {
  for (const port of new Set((await listenersOf(guard)).map(({ port }) => port))) {
    const answer = isWanted(port);
    // Any promise would pass for a yes.
    if (types.isPromise(answer)) throw invalidValue('until.port', 'must not be async', isWanted);
    if (answer) return { met: 'port', port };
  }
  return undefined;
}

/** `announced` gives the ports that the output so far has called a debugger's. */
export async function findApplicationPort(
  guard: TreeGuard,
  announced: () => Promise<ReadonlySet<number>>,
): Promise<JobWait | undefined> {
  // A child may have inherited a debugger's socket, so one owner's word counts for all.
  const owners = new Map<number, number[]>();
  for (const { port, pid } of await listenersOf(guard)) {
    owners.set(port, [...(owners.get(port) ?? []), pid]);
  }
  for (const [port, pids] of owners) {
    const verdicts = await Promise.all(pids.map((pid) => isDebuggerPort(pid, port)));
    if (!verdicts.includes(true) && !(await announced()).has(port)) return { met: 'port', port };
  }
  return undefined;
}

async function listenersOf(guard: TreeGuard): Promise<{ port: number; pid: number }[]> {
  // An entry with no pid may be a stranger's.
  return (await guard.ports()).flatMap(({ port, protocol, pid }) =>
    protocol === 'tcp' && pid !== undefined ? { port, pid } : [],
  );
}
