import type { TerminalSize } from '../binding/index.js';
import { abridge } from './backlog.js';
import { answerColours } from './colours.js';
import { Emulator } from './emulator.js';
import type { Screen } from './screen.js';

export { QueryFilter } from './query-filter.js';

const QUERY_AFTER_ESCAPE = {
  attributesOrStatus: String.raw`\[[?>]?[\d;]{0,32}[cn]`,
  mode: String.raw`\[\??\d{0,12}\$p`,
  size: String.raw`\[1[4689](?:;\d)?t`,
  setting: String.raw`P\$q[^\x1b]{0,64}\x1b`,
  colours: String.raw`\](?<colours>[\d;]{1,8}\?[\d;?]{0,2048})(?<terminator>\x07|\x1b\\)`,
};
const QUERY = new RegExp(`\\x1b(?:${Object.values(QUERY_AFTER_ESCAPE).join('|')})`, 'g');
const LONGEST_QUERY = 2100;
// Emulating this much holds the event loop up for some 10 ms.
const LONGEST_BACKLOG = 2 ** 18;
// A longer string would be given fresh pages each time.
const ABRIDGING_STEP = 2 ** 16;

/** The far end of a pseudo-terminal. Output is emulated only once a query or a look needs it. */
export class Terminal {
  #size: TerminalSize;
  #loaded: Emulator | undefined;
  #backlog = '';
  #abridgedLength = 0;
  /** The end of the output, which may hold the start of a query. */
  #recent = '';

  constructor(size: TerminalSize) {
    this.#size = size;
  }

  /** Returns the replies to the queries that end in these bytes. */
  show(bytes: Buffer): string[] {
    const earlier = this.#recent.length;
    // No query is lost to that, and most of a flood need not be searched.
    const text = this.#recent + abridge(bytes.toString('latin1'), this.#size);
    const replies: string[][] = [];
    let shown = earlier;
    let mustEmulate = false;
    const showUntil = (end: number): void => {
      const piece = text.slice(shown, end);
      if (mustEmulate) replies.push(this.#caughtUp().write(piece));
      else this.#postpone(piece);
      [shown, mustEmulate] = [end, false];
    };
    for (const { index, 0: query, groups } of text.includes('\x1b') ? text.matchAll(QUERY) : []) {
      if (index + query.length <= earlier) continue;
      if (groups?.colours && groups.terminator) {
        showUntil(index + query.length);
        replies.push(answerColours(groups.colours, groups.terminator));
      } else mustEmulate = true;
    }
    showUntil(text.length);
    this.#remember(text);
    return replies.flat();
  }

  /** Output whose queries are not to be answered. */
  recall(bytes: Buffer): void {
    const text = bytes.toString('latin1');
    this.#postpone(text);
    this.#remember(this.#recent + text);
  }

  resize(size: TerminalSize): void {
    if (this.#loaded || this.#backlog !== '') this.#caughtUp().resize(size);
    this.#size = size;
  }

  screen(): Screen {
    return this.#caughtUp().screen();
  }

  /** Output that draws the screen on another terminal, with a `notice` over one of its rows. */
  draw(notice?: string): string {
    return this.#caughtUp().draw(notice);
  }

  #remember(text: string): void {
    const end = text.slice(-LONGEST_QUERY);
    this.#recent = end.includes('\x1b') ? end : '';
  }

  #postpone(output: string): void {
    this.#backlog += output;
    if (this.#backlog.length < this.#abridgedLength + ABRIDGING_STEP) return;
    this.#backlog = abridge(this.#backlog, this.#size);
    this.#abridgedLength = this.#backlog.length;
    if (this.#abridgedLength > LONGEST_BACKLOG) this.#caughtUp();
  }

  // A reply to what the backlog holds would come late, and be taken for typing.
  #caughtUp(): Emulator {
    this.#loaded ??= new Emulator(this.#size);
    if (this.#backlog !== '') this.#loaded.write(abridge(this.#backlog, this.#size));
    [this.#backlog, this.#abridgedLength] = ['', 0];
    return this.#loaded;
  }
}
