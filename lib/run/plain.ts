import type { TerminalSize } from '../binding/index.js';
import { checkBoolean, invalidValue } from '../errors/index.js';
import { isText, type OutputEncoding, type OutputStream } from '../output/index.js';
import type { Renderer } from '../plain/index.js';

export function loadPlain(): typeof import('../plain/index.js') {
  return require('../plain/index.js');
}

export function checkPlain(plain: unknown, encoding: OutputEncoding): void {
  if (plain !== undefined) checkBoolean('options.plain', plain);
  if (plain) checkIsForText('options.plain', plain, encoding);
}

export function checkIsForText(name: string, value: unknown, encoding: OutputEncoding): void {
  if (isText(encoding)) return;
  throw invalidValue(name, `is for text, and the encoding '${encoding}' gives bytes`, value);
}

export function plainFilters(terminal: TerminalSize | undefined): Record<OutputStream, Renderer> {
  const { Renderer } = loadPlain();
  return { stdout: new Renderer(terminal), stderr: new Renderer(terminal) };
}
