export interface Screen {
  /** One for each row, without trailing spaces. */
  lines: string[];
  /** Counted from 0. */
  cursor: { row: number; column: number };
  /** A full-screen program has switched to the alternate screen. */
  alternate: boolean;
}
