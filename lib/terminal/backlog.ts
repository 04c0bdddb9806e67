// Output is latin1 text here, so that a character is a byte.
import type { TerminalSize } from '../binding/index.js';

// All but what only prints, colours, or moves along a line: other escape sequences, the bell that
// ends one, shifts between character sets, and C1 controls.
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are its subject
const MAY_LAST = /\x1b(?!\[[\d;:]*[mKGCD])|[\x07\x0e\x0f]|\xc2[\x80-\x9f]/g;
const LINE_END = '\r\n';
// Longer than any escape sequence but a string, which shows nothing.
const SEQUENCE_ROOM = 256;

/** Leaves out what is sure to scroll away. The screen, its cursor and its modes come out the same. */
export function abridge(output: string, size: TerminalSize): string {
  const shown = withoutZeros(output);
  const starts = [0, ...Array.from(shown.matchAll(MAY_LAST), ({ index }) => index)];
  return starts
    .map((start, place) => shown.slice(start, starts[place + 1]))
    .map((flow) => withoutMiddleRows(withoutMiddleLines(flow, size), size))
    .join('');
}

function withoutZeros(output: string): string {
  return output.includes('\0') ? output.replace(/\0+/g, '') : output;
}

// A screenful takes the cursor to the bottom of the scrolling region, and another replaces that.
function withoutMiddleLines(flow: string, { rows }: TerminalSize): string {
  let head = -1;
  let tail = flow.length;
  for (let line = 0; line <= rows; line++) {
    head = flow.indexOf(LINE_END, head + 1);
    tail = flow.lastIndexOf(LINE_END, tail - 1);
    if (head < 0 || head >= tail) return flow;
  }
  return flow.slice(0, head) + flow.slice(tail);
}

// The same for one line that wraps. Only in ASCII does a byte count as a column.
function withoutMiddleRows(flow: string, { rows, columns }: TerminalSize): string {
  const kept = (rows + 1) * columns + SEQUENCE_ROOM;
  if (flow.length <= 2 * kept) return flow;
  return flow.replace(/[ -~]+/g, (run) => {
    const surplus = run.length - 2 * kept;
    if (surplus < columns) return run;
    return run.slice(0, kept) + run.slice(kept + surplus - (surplus % columns));
  });
}
