/** A failed system call. The addon returns these; it throws only on misuse. */
export interface NativeFailure {
  /** In libuv's numbering. */
  errno: number;
  syscall: string;
}

export function isFailure(value: unknown): value is NativeFailure {
  return typeof value === 'object' && value !== null && 'errno' in value;
}

/** A pid with its start marker, in the form that `ProcessIdentity` carries. */
export interface NativeProcessRef {
  pid: number;
  startMarker: string;
}

/** One string crosses to the addon much faster than an array of them. */
export function terminated(entries: readonly string[]): string {
  return entries.length === 0 ? '' : `${entries.join('\0')}\0`;
}
