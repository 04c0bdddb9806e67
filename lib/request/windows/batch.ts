import { win32 } from 'node:path';
import { invalidValue } from '../../errors/index.js';
import { readFileSync } from '../../runtime/index.js';
import { hostVariable } from './environment.js';
import { enclose, quoteArgument } from './quoting.js';

const LONGEST_LINE = 8191;
// No AutoRun commands, extensions on, no !name! expansion, and strip only the outer quotes.
const SWITCHES = ['/d', '/e:on', '/v:off', '/s', '/c'];

interface Hazard {
  characters: RegExp;
  /** Where given, the characters are a hazard only if this file has such text in it. */
  onlyIf?: { file: 'script' | 'shell'; has: RegExp };
  reason: string;
}

const HAZARDS: Hazard[] = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: cmd.exe reads Ctrl-Z as a line break
  { characters: /[\r\n\x1a]/, reason: 'cmd.exe ends the command at a line break' },
  {
    characters: /[%^]/,
    onlyIf: { file: 'script', has: /^(?![ \t@]*(?:rem\b|::))(?=.*%(?:\*|~?[1-9])).*\bcall[ \t]/im },
    reason: 'it hands its arguments to CALL, which rewrites % and ^',
  },
  {
    characters: /!/,
    onlyIf: { file: 'script', has: /\benabledelayedexpansion\b/i },
    reason: 'it turns on delayed expansion, which rewrites !',
  },
  {
    characters: /%/,
    onlyIf: { file: 'shell', has: /^MZ.{62}Wine /s },
    reason: "Wine's cmd.exe expands % again at each level",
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
  // ComSpec may name a shell with other rules.
  const file = win32.join(hostVariable('SYSTEMROOT') ?? 'C:\\Windows', 'System32', 'cmd.exe');
  if (!verbatim) refuseHazards({ script, shell: file }, args);
  const words = [
    quoteForBatch(withoutNamespace(script)),
    ...(verbatim ? args : args.map(quoteForBatch)),
  ];
  const argv = [quoteArgument(file), ...SWITCHES, `"${words.join(' ')}"`];
  const { length } = argv.join(' ');
  if (length > LONGEST_LINE) {
    const reason = `its command line has ${length} characters, and cmd.exe takes ${LONGEST_LINE}`;
    throw refusal('args', script, reason, args);
  }
  return { file, argv };
}

// cmd.exe does not know the \\?\ form of a path, which realpath and other tools hand out.
function withoutNamespace(path: string): string {
  return path.replace(/^\\\\\?\\UNC\\/i, '\\\\').replace(/^\\\\\?\\(?=[a-z]:)/i, '');
}

// Quotes, unlike carets, survive each shim that passes on %*. A quote is doubled, which keeps
// cmd.exe inside the quoted text. Each % is followed by an empty slice of %cd%, so that no name
// stands between two of them.
function quoteForBatch(argument: string): string {
  if (/^[\w+\-./:@\\]+$/.test(argument) && !argument.endsWith('\\')) return argument;
  return enclose(argument, '""').replaceAll('%', '%%cd:~,%');
}

function refuseHazards(files: { script: string; shell: string }, args: readonly string[]): void {
  for (const { characters, onlyIf, reason } of HAZARDS) {
    const index = args.findIndex((argument) => characters.test(argument));
    if (index === -1 || (onlyIf && !onlyIf.has.test(contentOf(files[onlyIf.file])))) continue;
    throw refusal(`args[${index}]`, files.script, reason, args[index]);
  }
}

// What cannot be read cannot be run either, and that failure says more.
function contentOf(file: string): string {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return '';
  }
}

function refusal(name: string, script: string, reason: string, actual: unknown): TypeError {
  return invalidValue(name, `cannot be passed to the batch file ${script}: ${reason}`, actual);
}
