import fc from 'fast-check';
import { Renderer } from '../../lib/plain/index.ts';

/** In the tables, `^` stands for the start of a control sequence. */
export const spelled = (text) => text.replaceAll('^', '\x1b[');

export function render(output, terminal) {
  const renderer = new Renderer(terminal);
  return renderer.add(output) + renderer.unsettled;
}

export const outputOf = (units, maxLength) =>
  fc.string({ unit: fc.constantFrom(...units.map(spelled)), maxLength, size: 'max' });

/** As conhost begins its output. */
export const CONHOST = spelled('^?25l^2J^m^H\x1b]0;C:\\node.exe\x07^?25h');
