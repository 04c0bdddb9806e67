import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';

/** The file was read, and is not what it should be. */
export class ContentError extends Error {}

export function readSmallFile(path: string, maxBytes: number): Buffer {
  // Opening a FIFO would otherwise wait for a writer.
  const descriptor = openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new ContentError('it is not a regular file');
    if (stats.size > maxBytes) throw new ContentError(`it is larger than ${maxBytes} bytes`);
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Decodes UTF-8 or UTF-16 that begins with ASCII, with or without a byte-order mark. */
export function decodeText(bytes: Buffer, { fatal }: { fatal: boolean }): string {
  const [first, second] = bytes;
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && Boolean(second));
  const littleEndian = (first === 0xff && second === 0xfe) || (Boolean(first) && second === 0);
  if ((bigEndian || littleEndian) && bytes.length % 2 === 0) {
    const units = bigEndian ? Buffer.from(bytes).swap16() : bytes;
    return units.toString('utf16le').trim();
  }
  try {
    return new TextDecoder('utf-8', { fatal }).decode(bytes).trim();
  } catch {
    throw new ContentError('it is neither UTF-8 nor UTF-16; save it as UTF-8');
  }
}
