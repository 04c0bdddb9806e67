// The emulator draws nothing, so it has no colours to report. These are xterm's, white on black.

const BASIC = [
  ...['000000', 'cd0000', '00cd00', 'cdcd00', '0000ee', 'cd00cd', '00cdcd', 'e5e5e5'],
  ...['7f7f7f', 'ff0000', '00ff00', 'ffff00', '5c5cff', 'ff00ff', '00ffff', 'ffffff'],
];
const PALETTE = 4;
/** The text, the background and the cursor. */
const SPECIAL: Record<number, string> = { 10: 'ffffff', 11: '000000', 12: 'ffffff' };

/** `request` is what an OSC sequence holds, such as `11;?` or `4;1;?;2;?`. */
export function answerColours(request: string, terminator: string): string[] {
  const [code, ...fields] = request.split(';');
  const isPalette = Number(code) === PALETTE;
  return fields.flatMap((field, place) => {
    const number = isPalette ? Number(fields[place - 1]) : Number(code) + place;
    const colour = field === '?' && (isPalette ? fromPalette(number) : SPECIAL[number]);
    if (!colour) return [];
    const channels = colour.replace(/(..)(..)(..)/, '$1$1/$2$2/$3$3');
    return `\x1b]${isPalette ? `${PALETTE};` : ''}${number};rgb:${channels}${terminator}`;
  });
}

// After the basic colours come a cube of 6 by 6 by 6, and 24 greys.
function fromPalette(number: number): string | undefined {
  if (!(number >= 16 && number < 256)) return BASIC[number];
  const inCube = (step: number): number => Math.floor((number - 16) / step) % 6;
  const levels =
    number < 232
      ? [36, 6, 1].map(inCube).map((level) => level && 55 + 40 * level)
      : Array<number>(3).fill(8 + 10 * (number - 232));
  return Buffer.from(levels).toString('hex');
}
