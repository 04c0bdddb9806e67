import { win32 } from 'node:path';
import { lstatSync, statSync } from '../../runtime/index.js';
import { hostVariable, variable } from './environment.js';

const BINARIES = ['.com', '.exe'];
const RUNNABLE = [...BINARIES, '.bat', '.cmd'];

/** The full path of the program that `name` means to a child with this directory and environment. */
export function findProgram(
  name: string,
  cwd: string | undefined,
  env: readonly string[],
): string | undefined {
  const file = withoutTrailingPadding(name);
  if (file === '') return undefined;
  const base = win32.resolve(cwd ?? '');
  const lookIn = (directory: string, extensions: readonly string[]) =>
    spellings(file, extensions)
      .map((spelling) => win32.resolve(base, directory, spelling))
      .find(isFile);

  const extensions = runnableExtensions(variable(env, 'PATHEXT') ?? '');
  if (/[\\/:]/.test(file)) return lookIn('', extensions);
  // Node looks in the working directory first. Batch files are left out of that, or a `git.cmd` in
  // a checkout would run in place of git.
  const searchesBase = hostVariable('NODEFAULTCURRENTDIRECTORYINEXEPATH') === undefined;
  let found = searchesBase ? lookIn('', BINARIES) : undefined;
  for (const directory of directoriesOf(variable(env, 'PATH') ?? '')) {
    found ??= lookIn(directory, extensions);
  }
  return found;
}

// Windows ignores trailing dots and spaces, so "run.cmd. " is a batch file.
function withoutTrailingPadding(name: string): string {
  let end = name.length;
  while (name[end - 1] === '.' || name[end - 1] === ' ') end--;
  return name.slice(0, end);
}

// A file with no extension is never a match: npm puts a shell script beside each .cmd shim.
function spellings(file: string, extensions: readonly string[]): string[] {
  const extended = extensions.map((extension) => file + extension);
  return win32.extname(file) === '' ? extended : [file, ...extended];
}

// The other kinds in PATHEXT, such as .js and .vbs, open in whatever is associated with them.
function runnableExtensions(pathext: string): string[] {
  if (pathext.trim() === '') return RUNNABLE;
  const listed = pathext.split(';').map((extension) => extension.trim().toLowerCase());
  return [...new Set([...listed.filter((extension) => RUNNABLE.includes(extension)), ...BINARIES])];
}

function directoriesOf(path: string): string[] {
  const entries = path.match(/(?:"[^"]*"?|[^;"])+/g) ?? [];
  return entries.map((entry) => entry.replaceAll('"', '')).filter((entry) => entry !== '');
}

function isFile(path: string): boolean {
  // An app execution alias (python.exe, wt.exe) can be run but not followed.
  for (const stat of [statSync, lstatSync]) {
    try {
      return stat(path, { throwIfNoEntry: false })?.isDirectory() === false;
    } catch {}
  }
  return false;
}
