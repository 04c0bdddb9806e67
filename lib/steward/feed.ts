import type { WindowSize } from '../binding/index.js';
import type { TreeListener } from '../guard/index.js';
import { clearTimeout, setTimeout } from '../runtime/index.js';
import { Connection } from './connection.js';
import { type Frame, Kind } from './frames.js';
import { isHeld, parseEntry } from './journal.js';
import type { Place } from './place.js';
import type { Story } from './story.js';

const FIRST_PAUSE = 2;
const LONGEST_PAUSE = 100;

export interface FeedListener {
  /** Takes what is no part of the story. */
  tell: TreeListener;
  welcomed(): void;
  /** The story has all that has happened so far. It may be called again. */
  caughtUp(): void;
}

/** An event that the journal does not have. */
interface News {
  isCaughtUp?: boolean;
  inputOpen?: boolean;
  resized?: WindowSize;
}

/** Feeds a story from the steward's socket, or from its files while it cannot be talked to. */
export class Feed {
  readonly #place: Place;
  readonly #story: Story;
  readonly #listener: FeedListener;
  #connection: Connection | undefined;
  #timer: NodeJS.Timeout | undefined;
  #holdsLoop = true;
  #isCaughtUp = false;

  constructor(place: Place, story: Story, listener: FeedListener) {
    this.#place = place;
    this.#story = story;
    this.#listener = listener;
  }

  get connection(): Connection | undefined {
    return this.#connection;
  }

  connect(): void {
    if (!isHeld(this.#place.folder)) return;
    const unreachable = (isClosed: boolean): void => {
      if (isClosed) this.#connection = undefined;
      this.#turnToFiles();
    };
    this.#connection = new Connection(this.#place, { frame: this.#onFrame, unreachable });
  }

  /** Reads the files, unless they or the socket are being followed already. */
  keepFollowing(): void {
    if (!this.#connection && !this.#timer) this.#turnToFiles();
  }

  hold(held: boolean): void {
    this.#holdsLoop = held;
    this.#connection?.hold(held);
    if (held) this.#timer?.ref();
    else this.#timer?.unref();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#connection?.close();
    this.#connection = this.#timer = undefined;
  }

  readonly #onFrame = ({ kind, numbers: [first, second, third], body }: Frame): void => {
    if (kind === Kind.output) this.#story.output(first, second, body);
    else if (kind === Kind.welcome) this.#onWelcome(second, third);
    else if (kind === Kind.event) this.#onEvent(first, second, String(body));
  };

  #onWelcome(cursor: number, askedFrom: number): void {
    clearTimeout(this.#timer);
    this.#listener.welcomed();
    this.#story.catchUp(cursor, askedFrom);
  }

  /** A negative `line` marks news. */
  #onEvent(cursor: number, line: number, json: string): void {
    if (cursor > this.#story.cursor) this.#story.catchUp(cursor);
    const entry = line >= 0 && parseEntry(json);
    if (entry) this.#story.entry(line, entry);
    if (line < 0) this.#onNews(JSON.parse(json));
    if (this.#isCaughtUp && this.#story.hasBegun) this.#listener.caughtUp();
  }

  #onNews({ isCaughtUp, inputOpen, resized }: News): void {
    this.#isCaughtUp ||= isCaughtUp === true;
    if (resized) this.#listener.tell({ resized });
    if (inputOpen !== undefined) this.#listener.tell({ inputOpen });
  }

  #turnToFiles(): void {
    clearTimeout(this.#timer);
    this.#listener.tell({ inputOpen: false });
    this.#followFiles(FIRST_PAUSE);
    this.#listener.caughtUp();
  }

  #followFiles(pause: number): void {
    try {
      this.#story.readFiles();
    } catch {
      // Such as for lack of a descriptor. The next look tells what this one has not.
    }
    if (this.#story.isOver) return;
    this.#timer = setTimeout(() => this.#followFiles(Math.min(pause * 2, LONGEST_PAUSE)), pause);
    this.hold(this.#holdsLoop);
  }
}
