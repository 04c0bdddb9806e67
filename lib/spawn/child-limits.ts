import type { ChildProcess } from 'node:child_process';
import type { NativeTreeEvent } from '../binding/index.js';
import { MAX_INT32 } from '../errors/index.js';
import { afterPoll, clearTimeout, nextTick, now, setTimeout } from '../runtime/index.js';
import { stopChild } from './guarded-child.js';

/**
 * What `exec` does at the timeout, in place of the stop. `hasBegun`: the tree is already being
 * stopped for it. Such a timeout covers leftovers only until the child has closed.
 */
export type OnExecTimeout = (hasBegun: boolean) => void;

export interface LimitTerms {
  timeout: number | undefined;
  signal: AbortSignal | undefined;
  killSignal: number;
  onExecTimeout: OnExecTimeout | undefined;
}

/**
 * Node's `timeout` and `signal` options, which cover leftovers too. The timeout is the tree's own.
 * A timer takes over only for what that leaves out: a released leader, and `exec`'s leftovers.
 */
export class ChildLimits {
  readonly #child: ChildProcess;
  readonly #terms: LimitTerms;
  readonly #startedAt = now();
  #timer: NodeJS.Timeout | undefined;
  #isTimeoutOver = false;
  #hasExited = false;
  /** No leftover can need the limits. */
  #isSettled = false;

  constructor(child: ChildProcess, terms: LimitTerms) {
    this.#child = child;
    this.#terms = terms;
    const { signal, onExecTimeout } = terms;
    if (onExecTimeout) child.once('close', () => this.#endTimeout());
    if (signal?.aborted) nextTick(this.#abort);
    else signal?.addEventListener('abort', this.#abort, { once: true });
  }

  accept({ timedOut, exit, end }: NativeTreeEvent): void {
    if (timedOut) this.#timeOut(true);
    this.#hasExited ||= exit !== undefined;
    this.#isSettled ||= end !== undefined || exit?.stopped === true;
    const endsAtClose = this.#terms.onExecTimeout !== undefined;
    if (this.#hasExited && this.#isSettled) {
      this.#terms.signal?.removeEventListener('abort', this.#abort);
      if (!endsAtClose) this.#endTimeout();
    }
    if (endsAtClose ? exit || end : end) this.#takeOver();
    // Leftovers alone never keep the host alive.
    if (exit) this.#timer?.unref();
  }

  #takeOver(): void {
    const { timeout } = this.#terms;
    if (!timeout || this.#timer || this.#isTimeoutOver) return;
    const left = Math.max(0, this.#startedAt + timeout - now());
    // The end of output that is already in the pipes comes first.
    this.#timer = setTimeout(
      () => afterPoll(() => this.#timeOut(false)),
      Math.min(left, MAX_INT32),
    );
  }

  #endTimeout(): void {
    this.#isTimeoutOver = true;
    clearTimeout(this.#timer);
  }

  #timeOut(hasBegun: boolean): void {
    if (this.#isTimeoutOver) return;
    this.#endTimeout();
    const { onExecTimeout } = this.#terms;
    if (onExecTimeout) onExecTimeout(hasBegun);
    else this.#stop(hasBegun);
  }

  #stop(hasBegun: boolean): boolean {
    try {
      return stopChild(this.#child, this.#terms.killSignal, hasBegun);
    } catch (error) {
      // Only a `kill` that the caller has replaced can throw.
      this.#child.emit('error', error);
      return false;
    }
  }

  readonly #abort = (): void => {
    if (!this.#stop(false)) return;
    const error = new Error('The operation was aborted', { cause: this.#terms.signal?.reason });
    this.#child.emit('error', Object.assign(error, { code: 'ABORT_ERR', name: 'AbortError' }));
  };
}
