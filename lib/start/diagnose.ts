// The kernel answers a failed exec with a bare code, and ENOENT may be about another file than the
// one that was named. This looks at the file, and says only what it sees there.

import type { Stats } from 'node:fs';
import { resolve } from 'node:path';
import { quoted } from '../errors/index.js';
import type { Command } from '../request/index.js';
import {
  accessSync,
  closeSync,
  fileConstants,
  openSync,
  readSync,
  statSync,
} from '../runtime/index.js';

const HEAD_SIZE = 4096;
const ELF = '\x7fELF';
const MACH_O = '\xcf\xfa\xed\xfe';
// In the words of `process.arch`.
const ELF_MACHINES: Record<number, string> = {
  3: 'ia32',
  8: 'mips',
  21: 'ppc64',
  22: 's390x',
  40: 'arm',
  62: 'x64',
  183: 'arm64',
  243: 'riscv64',
  258: 'loong64',
};
const MACH_O_MACHINES: Record<number, string> = { 7: 'x64', 12: 'arm64' };

/** Why the command could not be started, if its file shows that. `code` is the error's. */
export function diagnoseStart(command: Command, code: string | undefined): string | undefined {
  const found = locate(command.file, command);
  if (!found) return undefined;
  const { path, stats } = found;
  const it = command.file.includes('/') ? 'it' : quoted(path);
  if (code === 'EACCES') {
    if (stats.isDirectory()) return `${it} is a directory`;
    if (!stats.isFile()) return `${it} is not a regular file`;
    if ((stats.mode & 0o111) === 0) return `${it} is not executable (chmod +x)`;
    if (!isExecutable(path)) return `${it} may not be run by this user, or is on a noexec mount`;
  }
  const head = stats.isFile() ? readHead(path) : '';
  if (head.startsWith('#!')) return faultOfInterpreter(head, command);
  return foreignFormat(head) ?? (code === 'ENOENT' ? missingLoader(head) : undefined);
}

/**
 * As in Node, a file that the kernel does not recognise is handed to /bin/sh, and `#!/usr/bin/env`
 * starts whatever follows it. Such a command fails by exiting, with the `complaint` of those two.
 */
export function diagnoseExit(
  command: Command,
  code: number,
  complaint: string,
): string | undefined {
  const failedToRun = /syntax error|cannot execute|exec format|not found|no such file/i;
  if (![2, 126, 127].includes(code) || !failedToRun.test(complaint)) return undefined;
  const found = locate(command.file, command);
  const head = found?.stats.isFile() ? readHead(found.path) : '';
  if (head.startsWith('\xef\xbb\xbf#!')) return 'a byte-order mark hides its #! line';
  if (head.startsWith('#!')) return code === 127 ? faultOfLineEnding(head) : undefined;
  return /no such file/i.test(complaint) ? undefined : foreignFormat(head);
}

/** Whether a file that is not there is more likely a whole command line than a path with a space. */
export function isCommandLine(command: Command): boolean {
  const [first = '', ...rest] = command.file.split(' ');
  if (rest.length === 0 || command.argv.length > 1 || locate(command.file, command)) return false;
  return !first.includes('/') || locate(first, command)?.stats.isFile() === true;
}

function locate(
  file: string,
  { cwd = '', env }: Command,
): { path: string; stats: Stats } | undefined {
  if (process.platform === 'win32') return undefined;
  const searched = env.find((pair) => pair.startsWith('PATH='))?.slice(5) ?? '/usr/bin:/bin';
  const found = (file.includes('/') ? [''] : searched.split(':')).flatMap((directory) => {
    try {
      const path = resolve(cwd, directory, file);
      return { path, stats: statSync(path) };
    } catch {
      return [];
    }
  });
  return found.find(({ path, stats }) => stats.isFile() && isExecutable(path)) ?? found[0];
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, fileConstants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** One character for each byte. Empty if the file cannot be read. */
function readHead(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, fileConstants.O_RDONLY | fileConstants.O_NONBLOCK);
    const head = Buffer.alloc(HEAD_SIZE);
    return head.toString('latin1', 0, readSync(descriptor, head));
  } catch {
    return '';
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

function faultOfLineEnding(head: string): string | undefined {
  return /^[^\n]*\r\n/.test(head) ? 'its #! line ends in CRLF (convert it to LF)' : undefined;
}

function faultOfInterpreter(head: string, command: Command): string | undefined {
  const [, bytes = ''] = /^#![ \t]*([^ \t\n\0]*)/.exec(head) ?? [];
  if (bytes.endsWith('\r')) return faultOfLineEnding(head);
  const name = Buffer.from(bytes, 'latin1').toString();
  // The kernel searches no PATH for it.
  const found = locate(name.includes('/') ? name : `./${name}`, command);
  if (!found) return `its interpreter ${quoted(name)} does not exist`;
  const canRun = found.stats.isFile() && isExecutable(found.path);
  return canRun ? undefined : `its interpreter ${quoted(name)} is not executable`;
}

function foreignFormat(head: string): string | undefined {
  const [system, machine] = targetOf(head);
  const isForThisSystem =
    (system === 'macOS') === (process.platform === 'darwin') && system !== 'Windows';
  if (!system || (isForThisSystem && machine === process.arch)) return undefined;
  const target = isForThisSystem ? (machine ?? 'another architecture') : system;
  return `it is a program for ${target}, and this is ${process.platform}-${process.arch}`;
}

function targetOf(head: string): [system?: string, machine?: string] {
  if (head.startsWith('MZ') && head.includes('PE\0\0')) return ['Windows'];
  if (head.startsWith(MACH_O)) return ['macOS', MACH_O_MACHINES[head.charCodeAt(4)]];
  if (!head.startsWith(ELF)) return [];
  const [low, high] = head[5] === '\x02' ? [19, 18] : [18, 19];
  return ['Linux', ELF_MACHINES[head.charCodeAt(low) + 256 * head.charCodeAt(high)]];
}

// As with a program for musl where the C library is glibc, or the other way round.
function missingLoader(head: string): string | undefined {
  const [loader] =
    (head.startsWith(ELF) && /\/[\w./+-]*\bld[\w.+-]*\.so[\d.]*(?=\0)/.exec(head)) || [];
  return loader && !isExecutable(loader)
    ? `its dynamic loader ${quoted(loader)} does not exist`
    : undefined;
}
