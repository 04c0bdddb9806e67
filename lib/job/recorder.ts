import type { NativeTreeEvent } from '../binding/index.js';
import type { CaptureSink, Ending } from '../capture/index.js';
import { type ExitStatus, toExitStatus } from '../guard/index.js';
import { type RunPlan, toResult } from '../run/index.js';
import type { Log } from './log.js';
import { Transcript } from './transcript.js';
import type { JobResult } from './types.js';

/** Takes in a job's events. */
export class Recorder implements CaptureSink {
  /** A released tree has ended before its leader exits. `settled` comes last. */
  readonly progress = { exited: false, ended: false, settled: false };
  /** Each is called when `progress` has changed. */
  readonly watchers = new Set<() => void>();
  readonly transcript: Transcript;
  readonly plan: RunPlan;
  readonly log: Log | undefined;
  readonly exited: Promise<ExitStatus>;
  readonly result: Promise<JobResult>;
  pid: number | undefined;
  #announceExit!: (status: ExitStatus) => void;
  #announceResult!: (result: JobResult) => void;

  constructor(plan: RunPlan, log: Log | undefined) {
    this.plan = plan;
    this.log = log;
    this.transcript = new Transcript(plan);
    this.exited = new Promise((resolve) => {
      this.#announceExit = resolve;
    });
    this.result = new Promise((resolve) => {
      this.#announceResult = resolve;
    });
  }

  /** No more output comes, and no input is taken. */
  get isOver(): boolean {
    return this.progress.ended || this.progress.settled;
  }

  output(slot: number, bytes: Buffer): void {
    this.log?.add(bytes);
    this.transcript.outputs.add(slot, bytes);
  }

  flush(): void {
    this.transcript.outputs.flush();
  }

  event({ started, exit, end }: NativeTreeEvent): void {
    if (started) this.pid = started.pid;
    if (exit) this.#announceExit(toExitStatus(exit));
    if (exit) this.#advance('exited');
    if (end) this.#advance('ended');
  }

  settled(ending: Ending): void {
    this.log?.close();
    // `result` never rejects, so an `onOutput` that threw is the reason of an abort.
    const interruption: Ending['interruption'] = ending.thrown
      ? { by: 'aborted', afterExit: false, reason: ending.thrown[0] }
      : ending.interruption;
    const { outputs } = this.transcript;
    const { guard: _, ...result } = toResult(this.plan, { ...ending, interruption }, outputs);
    const logError = this.log?.error;
    this.#announceExit({ code: null, signal: null });
    this.#announceResult({ ...result, ...(logError && { logError }) } as JobResult);
    this.#advance('settled');
  }

  #advance(to: keyof Recorder['progress']): void {
    this.progress[to] = true;
    for (const watcher of this.watchers) watcher();
  }
}
