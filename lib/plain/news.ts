/**
 * What a reader who has seen the plain text `before` must add, now that it is `after`.
 *
 * Whatever was read before, the reader's text then ends as `after` does, in the same unfinished
 * line. So the next call can continue that line, and needs to know nothing about the reader. The
 * price is that an unfinished line comes again below a line that has changed.
 */
export function news(before: string, after: string): string {
  const finished = before.split('\n');
  const unfinished = finished.pop() as string;
  const lineBreak = unfinished === '' ? '' : '\n';
  let changed = '';
  let at = 0;
  for (const seen of finished) {
    const end = after.indexOf('\n', at);
    if (end < 0) return lineBreak + changed + after.slice(at);
    const line = after.slice(at, end);
    if (line.trim() !== '' && !looksAlike(line, seen)) changed += `${line}\n`;
    at = end + 1;
  }
  const rest = after.slice(at);
  return (
    (changed === '' ? continuation(unfinished, rest) : undefined) ?? lineBreak + changed + rest
  );
}

function continuation(unfinished: string, text: string): string | undefined {
  if (text.startsWith(unfinished)) return text.slice(unfinished.length);
  // A line may lose its trailing spaces as it ends.
  const end = text.indexOf('\n');
  return end >= 0 && looksAlike(text.slice(0, end), unfinished) ? text.slice(end) : undefined;
}

function looksAlike(one: string, other: string): boolean {
  return one.trimEnd() === other.trimEnd();
}
