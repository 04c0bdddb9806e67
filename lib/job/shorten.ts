const ELLIPSIS = '…';

/** The head and the tail, and a line between them that counts the rest: all within `maxLength`. */
export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const room = maxLength - `\n${countLine(text.length)}`.length;
  if (room < 0) return maxLength === 0 ? '' : ELLIPSIS + tailOf(text, maxLength - 1);
  const head = headOf(text, Math.floor(room / 2));
  const tail = tailOf(text, room - head.length);
  const lineBreak = head === '' || head.endsWith('\n') ? '' : '\n';
  return head + lineBreak + countLine(text.length - head.length - tail.length) + tail;
}

function countLine(omitted: number): string {
  return `[... ${omitted} characters omitted ...]\n`;
}

// Each cuts at a line end, unless that gives up more than half of its room.
function headOf(text: string, room: number): string {
  const head = text.slice(0, splitsPair(text, room) ? room - 1 : room);
  const linesEnd = head.lastIndexOf('\n') + 1;
  return linesEnd >= room / 2 ? head.slice(0, linesEnd) : head;
}

function tailOf(text: string, room: number): string {
  const start = text.length - room;
  const linesStart = text.indexOf('\n', start - 1) + 1;
  if (linesStart > 0 && linesStart - start <= room / 2) return text.slice(linesStart);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}
