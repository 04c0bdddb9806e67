import { addon, type NativeTreeEvent, Slot, type StartMode } from '../binding/index.js';
import {
  type Alarm,
  type ExitStatus,
  NativeTree,
  type TreeEvent,
  type TreeGuard,
  type TreeListener,
  toExitStatus,
  toStopReport,
  type Usage,
} from '../guard/index.js';
import { now } from '../runtime/index.js';
import { type ChildPlan, spawnError, start } from '../start/index.js';
import { makeTerminal, type Terminal } from '../terminal/index.js';
import { typingEnterForLineEnds } from './enter-keys.js';
import { absorbLateErrors, Input, isStream } from './input.js';
import { relayOutput } from './relay.js';
import type { CapturePlan, CaptureSink, Ending, Interruption } from './types.js';

/** Starts one command, pumps its input and output, and says once what became of it. */
export class Capture {
  guard: TreeGuard | undefined;
  readonly terminal: Terminal | undefined;
  readonly #plan: CapturePlan;
  readonly #sink: CaptureSink;
  readonly #startedAt = now();
  #openOutputs: number;
  #input: Input | undefined;
  #exit: ExitStatus | undefined;
  #end: NativeTreeEvent['end'];
  #usage: Usage | undefined;
  #elapsedMs: number | undefined;
  #interruption: Interruption | undefined;
  #thrown: [unknown] | undefined;
  #ending: Ending | undefined;

  constructor(plan: CapturePlan, sink: CaptureSink) {
    this.#plan = plan;
    this.#sink = sink;
    const size = plan.settings.pseudoTerminal;
    if (size && plan.emulatesTerminal) this.terminal = makeTerminal(size);
    this.#openOutputs = plan.slots.slice(1).filter((slot) => slot === Slot.captured).length;
  }

  /**
   * In the foreground, the command runs or has failed when this returns. In the background, it has
   * only inherited the host's state by then. Only misuse throws: any other failure settles.
   */
  start(mode: 'foreground' | 'background'): void {
    this.#begin(mode);
  }

  /** Starts the command and blocks until it has settled. It needs the addon, and no stream input. */
  block(alarm?: Alarm): Ending {
    addon();
    this.#begin('blocking');
    const driver = this.guard?.driver;
    if (driver instanceof NativeTree) driver.blockUntil(() => this.#ending !== undefined, alarm);
    return this.#ending as Ending;
  }

  /** For a tree that somebody else starts, or has started. `hold` makes the guard over it. */
  follow(hold: (listener: TreeListener) => TreeGuard): TreeGuard {
    this.guard = hold((event) => this.#accept(event));
    this.#serve(this.guard, 0);
    return this.guard;
  }

  /** Resolves once the data is written, or with false if the command's stdin is closed. */
  write(data: string | Uint8Array): Promise<boolean> {
    return new Promise((resolve) =>
      this.#input ? this.#input.write(data, resolve) : resolve(false),
    );
  }

  /** Takes effect after all earlier writes. */
  endInput(): void {
    this.#input?.end();
  }

  /** From now. */
  setTimeout(ms: number | undefined): void {
    this.guard?.driver?.setTimeout(ms);
  }

  /** Drops further output, and no longer waits for its close. */
  dropOutput(): void {
    this.#openOutputs = 0;
    this.guard?.driver?.mute();
    if (this.#isComplete()) this.#settle();
  }

  /** Begins the guard's own stop. */
  abort(reason?: unknown): void {
    this.#interrupt('aborted', reason);
    this.guard?.beginStop();
  }

  readonly #onAbort = (): void => this.abort(this.#plan.signal?.reason);

  #begin(mode: StartMode): void {
    const plan = this.#plan;
    const { signal, input, deadlines } = plan;
    absorbLateErrors(input);
    if (signal?.aborted) {
      this.#onAbort();
      this.#settle();
      return;
    }
    const idleTimeout = isStream(input) ? (deadlines?.idleTimeout ?? 0) : 0;
    const fed = deadlines && idleTimeout > 0 && { deadlines: { ...deadlines, fedByHost: true } };
    const first = this.#launch(fed ? { ...plan, ...fed } : plan, mode);
    if (!this.guard) return;
    this.guard.beforeRelease = () => this.#relay();
    this.#serve(this.guard, idleTimeout);
    this.guard.accept(first);
  }

  #relay(): void {
    const driver = this.guard?.driver;
    const hasTerminal = this.#plan.settings.pseudoTerminal !== undefined;
    const captures = hasTerminal || this.#plan.slots.includes(Slot.captured, 1);
    if (driver && captures) relayOutput(driver, hasTerminal, this.#sink.log);
  }

  #serve(guard: TreeGuard, idleTimeout: number): void {
    const { signal, input, slots } = this.#plan;
    guard.holdForResult();
    signal?.addEventListener('abort', this.#onAbort);
    if (!guard.driver || !(slots[0] === Slot.captured || slots[0] === Slot.terminal)) return;
    const isConsole = this.terminal && process.platform === 'win32';
    this.#input = new Input(guard.driver, isConsole ? typingEnterForLineEnds() : undefined);
    if (input !== undefined) this.#input.feed(input, idleTimeout, (error) => this.abort(error));
  }

  #launch(plan: ChildPlan, mode: StartMode): NativeTreeEvent {
    try {
      const { guard, first } = start(plan, mode, (event) => this.#accept(event));
      this.guard = guard;
      return first;
    } catch (error) {
      if (error instanceof TypeError) throw error;
      this.#settle(error as Error);
      return {};
    }
  }

  #accept(event: TreeEvent): void {
    if (this.#ending) return;
    const { output, timedOut, failed, exit, end } = event;
    if (output) {
      const bytes = Buffer.from(output.buffer, output.byteOffset, output.length);
      this.#shielded(() => {
        if (event.isOld) this.terminal?.recall(bytes);
        const replies = event.isOld ? undefined : this.terminal?.show(bytes);
        if (replies?.length) this.guard?.driver?.answer(replies);
        this.#sink.output(event.slot as number, bytes);
      });
    }
    if (event.inputOpen !== undefined) this.#input?.drained(event.inputOpen);
    if (event.outputEnded !== undefined) this.#openOutputs--;
    if (event.resized) this.terminal?.resize(event.resized);
    if (timedOut) this.#interrupt(timedOut);
    if (event.abortedBecause) this.#interruptFromOutside(event.abortedBecause);
    this.#elapsedMs = event.elapsedMs ?? this.#elapsedMs;
    const wasCancelled = failed?.syscall === 'cancel';
    if (wasCancelled || exit?.stopped) this.#interrupt('aborted');
    if (exit) this.#exit = toExitStatus(exit);
    // A stop that has crossed the news of those that are kept ends them too.
    this.#end ??= end ?? (this.guard?.isStopping ? undefined : event.settled);
    this.#usage = event.usage ?? this.#usage;
    this.#sink.event?.(event);
    if (failed) this.#settle(wasCancelled ? undefined : spawnError(failed, this.#plan));
    else if (this.#isComplete()) this.#settle();
  }

  #isComplete(): boolean {
    // A leader that survives the stop will not report an exit.
    if (this.#end)
      return Boolean(this.#exit || this.#end.survivors.length > 0 || this.#end.unverified);
    const { until } = this.#plan;
    const isDue = until === 'exit' || (until === 'close' && this.#openOutputs <= 0);
    return this.#exit !== undefined && isDue && !this.#interruption && !this.guard?.isStopping;
  }

  #interrupt(by: Interruption['by'], reason?: unknown): void {
    this.#interruption ??= { by, reason, afterExit: this.#exit !== undefined };
  }

  // Whatever the leader's status, the job did not run to its end.
  #interruptFromOutside(reason: string): void {
    this.#interruption ??= { by: 'aborted', reason, afterExit: false };
  }

  #shielded(callBack: () => void): void {
    try {
      if (!this.#thrown) callBack();
    } catch (error) {
      this.#thrown = [error];
      this.abort(error);
    }
  }

  #settle(error?: NodeJS.ErrnoException): void {
    if (this.#ending) return;
    this.#shielded(() => this.#sink.flush?.());
    this.#ending = {
      guard: this.guard,
      error,
      exit: this.#exit,
      interruption: this.#interruption,
      report: toStopReport(this.#end),
      cut: this.#end?.cut,
      usage: this.#usage,
      durationMs: this.#elapsedMs ?? now() - this.#startedAt,
      thrown: this.#thrown,
    };
    this.#plan.signal?.removeEventListener('abort', this.#onAbort);
    this.#input?.drained(false);
    this.guard?.letGo();
    this.#sink.settled?.(this.#ending);
  }
}
