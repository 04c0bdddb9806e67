// A launcher hands something to the user: a browser, a file manager, the clipboard's contents. It may
// have exited before anybody looks at its tree, so a command is known for one beforehand.
import { type NativePolicy, terminated, tryAddon } from '../binding/index.js';
import type { GuardSettings } from '../request/index.js';

const SHELL = /^((ba|da|z|k|a)?sh|cmd(\.exe)?)$/i;
const SHELL_FLAG = /^(-c|\/c)$/i;
const QUOTED = /'[^']*'|"(?:[^"`$]|\$(?!\())*"|[\\^]./g;
const HARMLESS_ENDING = />&\d|&\s*$/g;
const MORE_COMMANDS = /[;&|`(\n]/;
// With these, cmd.exe's `start` only runs a command of the caller's.
const OWN_START = /\s\/(b|wait)\b/i;

/** Who is spared in the tree of this command: its file, then its arguments. */
export function spareFor(
  { spare }: GuardSettings,
  command: readonly string[],
): NativePolicy['spare'] {
  return spare.shared && isLauncher(command) ? { ...spare, everyone: true } : spare;
}

/** Whether the command is a launcher, by itself or as a shell's only command. */
export function isLauncher([file = '', ...args]: readonly string[]): boolean {
  const name = baseName(file);
  if (!SHELL.test(name)) return isListed(name, args);
  const flag = args.findIndex((argument) => SHELL_FLAG.test(argument));
  if (flag < 0) return false;
  const isCmd = /^cmd/i.test(name);
  const line = isCmd ? cmdLine(args.slice(flag + 1)) : (args[flag + 1] ?? '');
  const [, quoted, bare] = /^\s*(?:["']([^"']*)["']|(\S+))/.exec(line) ?? [];
  const first = baseName(quoted ?? bare ?? '');
  const launches =
    isCmd && /^start$/i.test(first) ? !OWN_START.test(line) : isListed(first, [line]);
  return launches && !MORE_COMMANDS.test(line.replace(QUOTED, '').replace(HARMLESS_ENDING, ''));
}

function isListed(name: string, args: readonly string[]): boolean {
  const binding = tryAddon();
  if (binding instanceof Error) return false;
  const program = process.platform === 'win32' ? name.replace(/(\.exe)?$/i, '.exe') : name;
  // The arguments may be long, and can only count against it.
  return (
    binding.isLauncher(terminated([program])) && binding.isLauncher(terminated([program, ...args]))
  );
}

// Node puts quotes around the whole line, which cmd.exe's /s takes off.
function cmdLine(words: readonly string[]): string {
  return words.join(' ').replace(/^"(.*)"$/s, '$1');
}

function baseName(file: string): string {
  return file.slice(Math.max(file.lastIndexOf('/'), file.lastIndexOf('\\')) + 1);
}
