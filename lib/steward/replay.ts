import type { TreeEvent } from '../guard/index.js';
import { withRing } from './ring.js';

const PIECE = 256 * 1024;

/**
 * Tells what a ring holds from `from` until `until`, by default its end, with the terminal's resizes
 * in their places. What it lacks is told as missed. Returns where that ended.
 */
export function replay(
  file: { folder: string; name: string },
  from: number,
  until: number | undefined,
  tell: (event: TreeEvent, end: number) => void,
): number {
  let at = from;
  const miss = (missedBytes: number): void => {
    if (missedBytes <= 0) return;
    at += missedBytes;
    tell({ missedBytes }, at);
  };
  withRing(file.folder, file.name, (ring, header) => {
    const end = Math.min(until ?? header.end, header.end);
    const room = Buffer.allocUnsafeSlow(Math.max(0, Math.min(PIECE, end - at)));
    const readUntil = (stop: number): void => {
      miss(Math.min(header.start, stop) - at);
      while (at < stop) {
        const piece = ring.read(header, at, room.subarray(0, stop - at));
        if (!piece) break;
        const { missed, bytes } = piece;
        miss(missed);
        at += bytes.length;
        if (bytes.length > 0) tell({ output: bytes, slot: 1, isOld: true }, at);
      }
      miss(stop - at);
    };
    for (const { at: resizedAt, ...resized } of header.resizes) {
      if (resizedAt < from || resizedAt > end) continue;
      readUntil(resizedAt);
      tell({ resized }, at);
    }
    readUntil(end);
  });
  miss((until ?? at) - at);
  return at;
}
