import { basename } from 'node:path';
import { descendants, type ProcessInfo, processInfo } from '../snapshot/index.js';
import { type Outcome, table } from './output.js';
import { formatBytes } from './values.js';

interface Branch extends Pick<ProcessInfo, 'pid' | 'name' | 'argv' | 'rssBytes'> {
  /** Of this process and all below it. */
  totalRssBytes: number;
  children: Branch[];
}

const LONGEST_COMMAND = 120;

export async function tree(pid: number): Promise<Outcome> {
  const root = await processInfo(pid);
  if (!root) throw new Error(`No process has PID ${pid}`);
  const members = await descendants(root.identity ?? pid, { details: true });
  const trunk = grow(root, members);
  const rows = [['PID', 'MEMORY', 'TOTAL', 'COMMAND']];
  draw(trunk, '', '', rows);
  const count = rows.length === 2 ? '1 process' : `${rows.length - 1} processes`;
  return { data: trunk, lines: [...table(rows), `${count}, ${formatBytes(trunk.totalRssBytes)}`] };
}

function grow(root: ProcessInfo, members: ProcessInfo[]): Branch {
  const childrenOf = new Map<number, ProcessInfo[]>(members.map(({ pid }) => [pid, []]));
  const ofRoot: ProcessInfo[] = [];
  childrenOf.set(root.pid, ofRoot);
  for (const member of members.toSorted((a, b) => a.pid - b.pid)) {
    (childrenOf.get(member.ppid) ?? ofRoot).push(member);
  }
  const branch = ({ pid, name, argv, rssBytes }: ProcessInfo): Branch => {
    const children = (childrenOf.get(pid) ?? []).map(branch);
    const below = children.reduce((sum, child) => sum + child.totalRssBytes, 0);
    return { pid, name, argv, rssBytes, totalRssBytes: (rssBytes ?? 0) + below, children };
  };
  return branch(root);
}

function draw(branch: Branch, connector: string, indent: string, rows: string[][]): void {
  const { pid, name, argv = [], rssBytes, totalRssBytes, children } = branch;
  // The OS's name is cut short, and for Node 24 on Linux it is "MainThread".
  const command = [argv[0] ? basename(argv[0]) : name, ...argv.slice(1)].join(' ');
  rows.push([
    String(pid),
    rssBytes === undefined ? '?' : formatBytes(rssBytes),
    formatBytes(totalRssBytes),
    connector +
      (command.length > LONGEST_COMMAND ? `${command.slice(0, LONGEST_COMMAND)}…` : command),
  ]);
  for (const [index, child] of children.entries()) {
    const last = index === children.length - 1;
    draw(child, indent + (last ? '└─ ' : '├─ '), indent + (last ? '   ' : '│  '), rows);
  }
}
