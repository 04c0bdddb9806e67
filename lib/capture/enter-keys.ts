const [LINE_FEED, RETURN] = [0x0a, 0x0d];

/** Windows' console submits a line only at `\r`. The result takes a stream, piece by piece. */
export function typingEnterForLineEnds(): (bytes: Uint8Array) => Uint8Array {
  let previous: number | undefined;
  const isSecondHalf = (byte: number): boolean => {
    const followsReturn = previous === RETURN;
    previous = byte;
    return followsReturn && byte === LINE_FEED;
  };
  return (bytes) =>
    bytes.filter((byte) => !isSecondHalf(byte)).map((byte) => (byte === LINE_FEED ? RETURN : byte));
}
