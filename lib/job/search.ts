import { clearTimeout, now, setTimeout } from '../runtime/index.js';
import { restAfterSearch } from './pacing.js';

const SLICE = 65_536;
// After so many milliseconds of searching, the event loop gets its turn.
const TURN = 10;
// A flood that is this far ahead is searched without rest, which slows it. None of it is dropped.
const MOST_AHEAD = 2 ** 24;

/** Looks at the next stretch of the output. Unless it `isLast`, the next is ready. */
export type Scanner = (slice: string, isLast: boolean) => void;

/** Feeds output to a scanner in slices, and rests in proportion to what that costs. */
export class Search {
  readonly #scan: Scanner;
  readonly #onError: (error: unknown) => void;
  readonly #onCost: (cost: number) => void;
  #queue: string[] = [];
  #added = 0;
  #scanned = 0;
  #mostQueued = Infinity;
  #rest: NodeJS.Timeout | undefined;
  /** Each is called once so much has been scanned. */
  #goals: { length: number; reached: () => void }[] = [];
  #isOver = false;

  /** An error ends the search. `onCost` hears how long each slice took. */
  constructor(scan: Scanner, onError: (error: unknown) => void, onCost: (cost: number) => void) {
    this.#scan = scan;
    this.#onError = onError;
    this.#onCost = onCost;
  }

  /** What is added before `begin` is the backlog. */
  readonly add = (text: string): void => {
    if (this.#isOver) return;
    this.#queue.push(text);
    this.#added += text.length;
    while (this.#hasWork && this.#added - this.#scanned > this.#mostQueued) this.#step();
    if (this.#hasWork && !this.#rest && this.#mostQueued < Infinity) this.#work();
  };

  begin(): void {
    this.#mostQueued = this.#added + MOST_AHEAD;
    this.#work();
  }

  /** Calls back once all that has been added so far is scanned, with no long rest until then. */
  catchUp(reached: () => void): void {
    if (this.#scanned === this.#added) {
      reached();
      return;
    }
    this.#goals.push({ length: this.#added, reached });
    if (this.#goals.length === 1) this.#restFor(0);
  }

  end(): void {
    this.#isOver = true;
    this.#queue = [];
    clearTimeout(this.#rest);
  }

  get #hasWork(): boolean {
    return this.#queue.length > 0;
  }

  #work(): void {
    this.#rest = undefined;
    const began = now();
    // Even an empty output is looked at, since a pattern may match it.
    do this.#step();
    while (this.#hasWork && now() - began < TURN);
    this.#restFor(this.#goals.length > 0 ? 0 : restAfterSearch(now() - began));
  }

  #restFor(delay: number): void {
    clearTimeout(this.#rest);
    if (this.#isOver) return;
    this.#rest = setTimeout(() => {
      this.#rest = undefined;
      if (this.#hasWork) this.#work();
    }, delay);
  }

  #step(): void {
    if (this.#isOver) return;
    const began = now();
    const goal = this.#goals[0]?.length ?? this.#added;
    const slice = this.#take(Math.min(SLICE, goal - this.#scanned));
    this.#scanned += slice.length;
    try {
      this.#scan(slice, this.#scanned === goal);
    } catch (error) {
      this.end();
      this.#onError(error);
    }
    while ((this.#goals[0]?.length ?? Infinity) <= this.#scanned && !this.#isOver) {
      this.#goals.shift()?.reached();
    }
    if (!this.#isOver) this.#onCost(now() - began);
  }

  #take(most: number): string {
    let count = 0;
    for (let length = 0; count < this.#queue.length && length < most; count++) {
      length += (this.#queue[count] as string).length;
    }
    const pieces = this.#queue.splice(0, count);
    const last = pieces.pop() ?? '';
    const head = pieces.join('');
    const room = most - head.length;
    if (last.length > room) this.#queue.unshift(last.slice(room));
    return head + last.slice(0, room);
  }
}
