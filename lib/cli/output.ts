import { inspect } from 'node:util';
import { printable } from '../errors/index.js';
import { reasonOf } from '../ledger/index.js';
import { nameProcesses, type ProcessSummary } from '../signal/index.js';

export interface Outcome {
  /** What `--json` prints. */
  data: unknown;
  /** What is printed otherwise. */
  lines: Line[];
  /** For standard error. */
  complaints?: string[];
  failed?: boolean;
}

export type Line = string | { text: string; colour: 'red' | 'green' | 'yellow' };

/** All but a job's output passes through here, so no name can carry an escape sequence out. */
export function present({ data, lines, complaints = [], failed }: Outcome, json: boolean): void {
  process.exitCode = failed ? 1 : 0;
  const texts = json ? JSON.stringify(data, null, 2).split('\n').map(printable) : lines.map(render);
  write(texts.map((text) => `${text}\n`).join(''));
  complaints.forEach(complain);
}

export function write(text: string): void {
  send(process.stdout, text);
}

/** Resolves once they are written, or with false if stdout takes no more. */
export function writeBytes(bytes: Buffer): Promise<boolean> {
  return new Promise((resolve) => send(process.stdout, bytes, (error) => resolve(!error)));
}

export function complain(message: string): void {
  send(process.stderr, `procguard: ${printable(message)}\n`);
}

export function complainOf(error: unknown): void {
  reasonOf(error).split('\n').forEach(complain);
}

function send(
  stream: NodeJS.WriteStream,
  data: string | Buffer,
  done?: (error?: Error | null) => void,
): void {
  if (!stream.listeners('error').includes(onWriteError)) stream.on('error', onWriteError);
  stream.write(data, done);
}

/** A reader that has seen enough, such as `head`, is no failure. A full disk is one. */
function onWriteError(this: NodeJS.WriteStream, error: NodeJS.ErrnoException): void {
  if (['EPIPE', 'EOF', 'ECONNRESET'].includes(error.code ?? '')) return;
  process.exitCode ||= 1;
  if (this === process.stdout) complain(`Cannot write the output: ${error.message}`);
}

function render(line: Line): string {
  if (typeof line === 'string') return printable(line);
  const text = printable(line.text);
  const { NO_COLOR, TERM } = process.env;
  // Node's `hasColors` takes an empty NO_COLOR for set, and `styleText` needs Node 20.12.
  if (!process.stdout.isTTY || NO_COLOR || TERM === 'dumb') return text;
  const [on, off] = inspect.colors[line.colour] as [number, number];
  return `\x1b[${on}m${text}\x1b[${off}m`;
}

/** Aligns the columns. The last one is left ragged. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => (column < row.length - 1 ? cell.padEnd(widths[column] ?? 0) : cell))
      .join('  ')
      .trimEnd(),
  );
}

export function sentence(heading: string, processes: ProcessSummary[]): string[] {
  return processes.length === 0 ? [] : [`${heading}: ${nameProcesses(processes)}.`];
}
