import { PlainText } from './plain-text.js';

const LONGEST = 200;

/**
 * Somebody else's text, without escape sequences and the marks that reorder it. Node's
 * `stripVTControlCharacters` would leave parts of titles and of unfinished sequences.
 */
export function undecorated(text: string): string {
  return new PlainText().of(text.replaceAll('\x9b', '\x1b[')).replace(/\p{Bidi_Control}/gu, '');
}

/** For text that lacks its start. Its first line may begin inside an escape sequence. */
export function wholeLines(text: string): string {
  return text.replace(/^[^\r\n]*/, '');
}

/** Fit for a message: short, on one line, and with nothing that a terminal would obey. */
export function oneLine(text: string): string {
  const plain = undecorated(text)
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')
    .trim();
  const characters = [...plain.slice(0, LONGEST * 2 + 1)];
  return characters.length > LONGEST ? `${characters.slice(0, LONGEST).join('')}…` : plain;
}

/** The last line that shows anything. A progress bar begins each of its states with a `\r`. */
export function lastLine(text: string): string {
  return oneLine(text.split(/[\r\n]+/).findLast(oneLine) ?? '');
}
