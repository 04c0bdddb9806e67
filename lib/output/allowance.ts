const AT_FIRST = 2 ** 16;
const PER_CHARACTER = 4;

/**
 * How much filling, such as spaces and empty lines, escape sequences may still produce. A few bytes
 * can ask for any amount, and this keeps the text in proportion to the output.
 */
export class Allowance {
  #left = AT_FIRST;

  earn(characters: number): void {
    this.#left += characters * PER_CHARACTER;
  }

  /** All that is wanted, or else only one, which still keeps words and lines apart. */
  take(wanted: number): number {
    if (wanted <= 0) return 0;
    if (wanted > this.#left) return 1;
    this.#left -= wanted;
    return wanted;
  }
}
