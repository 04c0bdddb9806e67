import { readFileSync } from 'node:fs';
import { win32 } from 'node:path';
import { invalidValue } from '../errors/index.js';
import { hostVariable } from './windows-environment.js';
import { enclose, quoteArgument } from './windows-quoting.js';

const LONGEST_LINE = 8191;
// No AutoRun commands, extensions on, no !name! expansion, and strip only the outer quotes.
const SWITCHES = ['/d', '/e:on', '/v:off', '/s', '/c'];

interface Hazard {
  characters: RegExp;
  /** Where given, the characters are a hazard only to a script that matches. */
  script?: RegExp;
  reason: string;
}

const HAZARDS: Hazard[] = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: cmd.exe reads Ctrl-Z as a line break
  { characters: /[\r\n\x1a]/, reason: 'cmd.exe ends the command at a line break' },
  {
    characters: /[%^]/,
    script: /^(?![ \t@]*(?:rem\b|::))(?=.*%(?:\*|~?[1-9])).*\bcall[ \t]/im,
    reason: 'it hands its arguments to CALL, which rewrites % and ^',
  },
  {
    characters: /!/,
    script: /\benabledelayedexpansion\b/i,
    reason: 'it turns on delayed expansion, which rewrites !',
  },
];

export function isBatchFile(path: string): boolean {
  return /\.(?:bat|cmd)$/i.test(path);
}

/** The cmd.exe command that runs a batch file with these arguments, and nothing else. */
export function batchCommand(
  script: string,
  args: readonly string[],
  verbatim: boolean,
): { file: string; argv: string[] } {
  if (!verbatim) refuseHazards(script, args);
  // ComSpec may name a shell with other rules.
  const file = win32.join(hostVariable('SYSTEMROOT') ?? 'C:\\Windows', 'System32', 'cmd.exe');
  const words = [quoteForBatch(script), ...(verbatim ? args : args.map(quoteForBatch))];
  const argv = [quoteArgument(file), ...SWITCHES, `"${words.join(' ')}"`];
  const { length } = argv.join(' ');
  if (length > LONGEST_LINE) {
    const reason = `its command line has ${length} characters, and cmd.exe takes ${LONGEST_LINE}`;
    throw refusal('args', script, reason, args);
  }
  return { file, argv };
}

// Quotes, unlike carets, survive each shim that passes on %*. A quote is doubled, which keeps
// cmd.exe inside the quoted text. Each % is followed by an empty slice of %cd%, so that no name
// stands between two of them.
function quoteForBatch(argument: string): string {
  if (/^[\w#$*+\-./:?@\\]+$/.test(argument)) return argument;
  return enclose(argument, '""').replaceAll('%', '%%cd:~,%');
}

function refuseHazards(script: string, args: readonly string[]): void {
  for (const hazard of HAZARDS) {
    const index = args.findIndex((argument) => hazard.characters.test(argument));
    if (index === -1 || hazard.script?.test(sourceOf(script)) === false) continue;
    throw refusal(`args[${index}]`, script, hazard.reason, args[index]);
  }
}

// If the script cannot be read, cmd.exe cannot run it either, and will say so.
function sourceOf(script: string): string {
  try {
    return readFileSync(script, 'latin1');
  } catch {
    return '';
  }
}

function refusal(name: string, script: string, reason: string, actual: unknown): TypeError {
  return invalidValue(name, `cannot be passed to the batch file ${script}: ${reason}`, actual);
}
