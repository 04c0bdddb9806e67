import type { TreeGuard } from '../guard/index.js';
import { afterPoll, clearTimeout, now, setTimeout } from '../runtime/index.js';
import { Addresses } from './addresses.js';
import { checkConditions } from './conditions.js';
import { findApplicationPort, findPort, findUrl, type Look } from './looks.js';
import { Matcher } from './matcher.js';
import { PollPacing } from './pacing.js';
import { promptFinder } from './prompt.js';
import type { Recorder } from './recorder.js';
import { type Scanner, Search } from './search.js';
import type { JobConditions, JobWait } from './types.js';

// Milliseconds of searching that a timeout allows for output which came in time.
const OVERTIME = 100;

export function waitFor(
  guard: TreeGuard,
  recorder: Recorder,
  given: JobConditions,
): Promise<JobWait> {
  return new Promise((resolve, reject) => {
    const until = checkConditions(given, recorder.transcript);
    if (until.signal?.aborted) throw until.signal.reason;
    new Wait(recorder, until, resolve, reject).begin(guard);
  });
}

class Wait {
  readonly #recorder: Recorder;
  readonly #until: JobConditions;
  readonly #resolve: (outcome: JobWait) => void;
  readonly #reject: (error: unknown) => void;
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #undoings: (() => void)[] = [];
  readonly #due: number;
  #outputSearch: Search | undefined;
  /** The first other condition that was met. It holds unless the output before it matches. */
  #fallback: JobWait | undefined;
  #overtime = 0;
  #lastOutputAt = now();
  #isOver = false;

  constructor(
    recorder: Recorder,
    until: JobConditions,
    resolve: (outcome: JobWait) => void,
    reject: (error: unknown) => void,
  ) {
    this.#recorder = recorder;
    this.#until = until;
    this.#resolve = resolve;
    this.#reject = reject;
    this.#due = now() + (until.timeout ?? Infinity);
  }

  begin(guard: TreeGuard): void {
    const { transcript, watchers } = this.#recorder;
    const { output, silence, timeout, signal } = this.#until;
    watchers.add(this.#review);
    signal?.addEventListener('abort', this.#onAbort);
    if (output !== undefined) this.#awaitOutput(output);
    this.#review();
    if (this.#isOver || this.#fallback) return;
    if (silence !== undefined) {
      transcript.listeners.add(this.#noteOutput);
      this.#awaitSilence(silence);
    }
    const firstLooks = this.#poll(this.#looksAt(guard), new PollPacing());
    if (timeout === undefined) return;
    // However short the time, each condition is looked at once.
    const left = Math.max(0, Math.ceil(this.#due - now()));
    this.#after(left, () => firstLooks.then(() => this.#meet({ met: 'timeout' })));
  }

  readonly #noteOutput = (): void => {
    this.#lastOutputAt = now();
  };

  readonly #review = (): void => {
    const { exited, ended, settled, detached } = this.#recorder.progress;
    const { exit } = this.#until;
    if (exit && exited) this.#meet({ met: 'exit' });
    else if (settled || detached || (ended && !exit)) this.#meet({ met: 'ended' });
  };

  readonly #onAbort = (): void => this.#fail(this.#until.signal?.reason);

  #awaitOutput(pattern: string | RegExp): void {
    const matcher = new Matcher(pattern);
    const from = this.#until.from ?? this.#recorder.dialogue.lastWrite;
    this.#outputSearch = this.#search(from, (slice, isLast) => {
      matcher.add(slice);
      const found = matcher.search(isLast);
      if (found) this.#succeed({ met: 'output', ...found });
    });
  }

  #looksAt(guard: TreeGuard): Look[] {
    const { url, port, prompt, from = 0 } = this.#until;
    const looks: Look[] = [];
    if (url) {
      const named = this.#addressesFrom(from);
      looks.push(async () => findUrl(guard, (await named()).urls));
    }
    if (port === true) {
      const named = this.#addressesFrom(0);
      looks.push(() => findApplicationPort(guard, async () => (await named()).debuggerPorts));
    } else if (port !== undefined) {
      const isWanted = typeof port === 'function' ? port : (each: number) => each === port;
      looks.push(() => findPort(guard, isWanted));
    }
    if (prompt) looks.push(promptFinder(guard, this.#recorder));
    return looks;
  }

  /** The result gives what has been named so far, even in output that is still on its way here. */
  #addressesFrom(cursor: number): () => Promise<Addresses> {
    const addresses = new Addresses();
    const search = this.#search(cursor, (slice) => addresses.add(slice));
    return () =>
      new Promise((resolve) => afterPoll(() => search.catchUp(() => resolve(addresses))));
  }

  #search(cursor: number, scan: Scanner): Search {
    const search = new Search(scan, this.#fail, this.#countOvertime);
    if (this.#isOver) return search;
    const stopFollowing = this.#recorder.dialogue.follow(cursor, search.add);
    this.#undoings.push(stopFollowing, () => search.end());
    search.begin();
    return search;
  }

  readonly #countOvertime = (cost: number): void => {
    if (now() > this.#due) this.#overtime += cost;
    if (this.#overtime > OVERTIME) this.#succeed(this.#fallback ?? { met: 'timeout' });
  };

  #awaitSilence(silence: number): void {
    const left = (): number => this.#lastOutputAt + silence - now();
    // If the event loop was busy, output may be waiting behind this timer.
    const judge = (): void => {
      if (left() > 0) this.#awaitSilence(silence);
      else this.#meet({ met: 'silence' });
    };
    this.#after(Math.max(0, Math.ceil(left())), () => afterPoll(judge));
  }

  /** Resolves after the first round of looks. */
  async #poll(looks: Look[], pacing: PollPacing): Promise<void> {
    const began = now();
    try {
      for (const look of looks) {
        if (this.#isOver || this.#fallback) return;
        const found = await look();
        if (found) this.#meet(found);
      }
    } catch (error) {
      this.#fail(error);
    }
    if (looks.length === 0) return;
    this.#after(pacing.restAfter(now() - began), () => this.#poll(looks, pacing));
  }

  #after(delay: number, callback: () => void): void {
    if (this.#isOver) return;
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      callback();
    }, delay);
    this.#timers.add(timer);
  }

  // Output that has arrived came before whatever else is found, so it is searched first.
  #meet(outcome: JobWait): void {
    if (this.#isOver || this.#fallback) return;
    this.#fallback = outcome;
    if (this.#outputSearch) this.#outputSearch.catchUp(() => this.#succeed(outcome));
    else this.#succeed(outcome);
  }

  #succeed(outcome: JobWait): void {
    this.#close();
    this.#resolve(outcome);
  }

  readonly #fail = (error: unknown): void => {
    this.#close();
    this.#reject(error);
  };

  #close(): void {
    this.#isOver = true;
    for (const timer of this.#timers) clearTimeout(timer);
    for (const undo of this.#undoings.splice(0)) undo();
    this.#recorder.transcript.listeners.delete(this.#noteOutput);
    this.#recorder.watchers.delete(this.#review);
    this.#until.signal?.removeEventListener('abort', this.#onAbort);
  }
}
