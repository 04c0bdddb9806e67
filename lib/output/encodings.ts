// Where a stream may be cut, so that its parts decode as the whole would.

export type OutputEncoding = BufferEncoding | 'buffer';

const UTF8 = /^utf-?8$/i;
const UTF16 = /^(utf-?16le|ucs-?2)$/i;
const BASE64 = /^base64/i;

/** The others only spell bytes, and a line of ours among them would be taken for data. */
export function isText(encoding: OutputEncoding): boolean {
  return !/^(buffer|binary|hex|base64)/i.test(encoding);
}

/** For readers that always get a string. */
export function asString(encoding: OutputEncoding): BufferEncoding {
  return encoding === 'buffer' ? 'utf8' : encoding;
}

/** Leaves out a last character that lacks its end. */
export function withWholeEnd(bytes: Buffer, encoding: OutputEncoding): Buffer {
  let end = bytes.length;
  if (UTF8.test(encoding)) {
    let start = end - 1;
    while (start > end - 4 && isContinuation(bytes[start])) start--;
    // The leading ones of a first byte count the bytes of its character.
    if (Math.clz32(~((bytes[start] ?? 0) << 24)) > end - start) end = start;
  } else if (UTF16.test(encoding)) {
    end -= end % 2;
    if (isSurrogate(bytes[end - 1], 0xd8)) end -= 2;
  } else if (BASE64.test(encoding)) end -= end % 3;
  return bytes.subarray(0, end);
}

/** Leaves out a first character that lacks its start. `bytes` lie at `offset` in their stream. */
export function withWholeStart(bytes: Buffer, offset: number, encoding: OutputEncoding): Buffer {
  let start = 0;
  if (UTF8.test(encoding)) {
    while (start < 3 && isContinuation(bytes[start])) start++;
  } else if (UTF16.test(encoding)) {
    start = offset % 2;
    if (isSurrogate(bytes[start + 1], 0xdc)) start += 2;
  } else if (BASE64.test(encoding)) start = (3 - (offset % 3)) % 3;
  return bytes.subarray(start);
}

function isContinuation(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}

function isSurrogate(highByte: number | undefined, half: 0xd8 | 0xdc): boolean {
  return ((highByte ?? 0) & 0xfc) === half;
}
