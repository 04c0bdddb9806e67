/** Trims the end of `head` and the start of `tail`, which lies at `tailOffset` in the stream. */
export function wholeCharacters(
  head: Buffer,
  tail: Buffer,
  tailOffset: number,
  encoding: string,
): [Buffer, Buffer] {
  if (/^utf-?8$/i.test(encoding)) return [utf8Head(head), utf8Tail(tail)];
  if (/^(utf-?16le|ucs-?2)$/i.test(encoding)) return [utf16Head(head), utf16Tail(tail, tailOffset)];
  return [head, tail];
}

function isContinuation(byte: number | undefined): boolean {
  return byte !== undefined && (byte & 0xc0) === 0x80;
}

function utf8Head(bytes: Buffer): Buffer {
  let start = bytes.length - 1;
  while (start > bytes.length - 4 && isContinuation(bytes[start])) start--;
  // The leading ones of a first byte count the bytes of its character.
  const length = Math.clz32(~((bytes[start] ?? 0) << 24));
  return length > bytes.length - start ? bytes.subarray(0, start) : bytes;
}

function utf8Tail(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && isContinuation(bytes[start])) start++;
  return bytes.subarray(start);
}

function utf16Head(bytes: Buffer): Buffer {
  const end = bytes.length - (bytes.length % 2);
  const endsInHighSurrogate = ((bytes[end - 1] ?? 0) & 0xfc) === 0xd8;
  return bytes.subarray(0, endsInHighSurrogate ? end - 2 : end);
}

function utf16Tail(bytes: Buffer, offset: number): Buffer {
  const start = offset % 2;
  const startsWithLowSurrogate = ((bytes[start + 1] ?? 0) & 0xfc) === 0xdc;
  return bytes.subarray(startsWithLowSurrogate ? start + 2 : start);
}
