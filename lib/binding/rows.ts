import type { NativeProcessRef } from './values.js';

/** How much to read. Mirrors `Detail` in native/os/process.h. */
export const Detail = { basic: 0, marker: 1, identity: 2, full: 3 } as const;
export type Detail = (typeof Detail)[keyof typeof Detail];

/** As native/bind/packed_rows.cc writes them: numbers of a fixed count per row, and NUL-ended texts. */
export interface NativeRows {
  numbers: Float64Array;
  text: string;
}

const STATES = [undefined, 'running', 'sleeping', 'stopped', 'zombie'] as const;

/** Mirrors `ProcessRow` in native/os/process.h. */
export interface ProcessRow extends NativeProcessRef {
  ppid: number;
  pgid: number | undefined;
  sid: number | undefined;
  state: (typeof STATES)[number];
  startedAt: number | undefined;
  rssBytes: number | undefined;
  cpuMs: number | undefined;
  name: string;
  /** Empty for a process that runs no program, and undefined if unreadable. */
  executable: string | undefined;
  fileId: string;
  user: string | undefined;
  argv: string[] | undefined;
}

export function unpackRows({ numbers, text }: NativeRows): ProcessRow[] {
  const texts = text.split('\0');
  let numberAt = 0;
  let textAt = 0;
  const number = () => numbers[numberAt++] as number;
  const string = () => texts[textAt++] as string;
  const optional = () => {
    const value = number();
    return Number.isNaN(value) ? undefined : value;
  };
  const strings = (count: number) => {
    textAt += count;
    return texts.slice(textAt - count, textAt);
  };

  const rows: ProcessRow[] = [];
  while (numberAt < numbers.length) {
    const hasImage = number() === 1;
    const hasUser = number() === 1;
    const argumentCount = optional();
    rows.push({
      pid: number(),
      ppid: number(),
      pgid: optional(),
      sid: optional(),
      state: STATES[number()],
      startedAt: optional(),
      rssBytes: optional(),
      cpuMs: optional(),
      name: string(),
      startMarker: string(),
      executable: hasImage ? string() : undefined,
      fileId: hasImage ? string() : '',
      user: hasUser ? string() : undefined,
      argv: argumentCount === undefined ? undefined : strings(argumentCount),
    });
  }
  return rows;
}
