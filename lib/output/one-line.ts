import { PlainText } from './plain-text.js';

const LONGEST = 200;

/**
 * Somebody else's text, fit for a message: short, on one line, and with nothing that a terminal would
 * obey. Node's `stripVTControlCharacters` would leave parts of titles and of unfinished sequences.
 */
export function oneLine(text: string): string {
  const plain = new PlainText()
    .of(text.replaceAll('\x9b', '\x1b['))
    .replace(/\p{Bidi_Control}/gu, '')
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')
    .trim();
  const characters = [...plain.slice(0, LONGEST * 2 + 1)];
  return characters.length > LONGEST ? `${characters.slice(0, LONGEST).join('')}…` : plain;
}

/** The last line that shows anything. A progress bar begins each of its states with a `\r`. */
export function lastLine(text: string): string {
  return oneLine(text.split(/[\r\n]+/).findLast(oneLine) ?? '');
}
