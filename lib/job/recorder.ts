import { tryAddon } from '../binding/index.js';
import { type CaptureSink, type Ending, toBytes } from '../capture/index.js';
import { type ProcguardError, systemError } from '../errors/index.js';
import { type ExitStatus, type TreeEvent, type TreeGuard, toExitStatus } from '../guard/index.js';
import type { Outputs } from '../output/index.js';
import { type RunPlan, toResult } from '../run/index.js';
import { Dialogue } from './dialogue.js';
import { Log, logFailure } from './log.js';
import { Transcript } from './transcript.js';
import type { JobOptions, JobResult } from './types.js';

/** Takes in a job's events. */
export class Recorder implements CaptureSink {
  /** A released tree has ended before its leader exits. `settled` comes last. */
  readonly progress = { exited: false, ended: false, settled: false, detached: false };
  /** Each is called when `progress` has changed. */
  readonly watchers = new Set<() => void>();
  readonly transcript: Transcript;
  readonly dialogue: Dialogue;
  readonly plan: RunPlan;
  readonly log: Log | undefined;
  readonly exited: Promise<ExitStatus>;
  readonly result: Promise<JobResult>;
  pid: number | undefined;
  #guard: TreeGuard | undefined;
  #logError: ProcguardError | undefined;
  #announceExit!: (status: ExitStatus) => void;
  #announceResult!: (result: JobResult) => void;

  constructor(plan: RunPlan, logPath: string | undefined) {
    this.plan = plan;
    this.log = logPath === undefined ? undefined : new Log(logPath, this.#holdOutput);
    this.transcript = new Transcript(plan);
    this.dialogue = new Dialogue(this.transcript, plan.encoding);
    this.exited = new Promise((resolve) => {
      this.#announceExit = resolve;
    });
    this.result = new Promise((resolve) => {
      this.#announceResult = resolve;
    });
  }

  /** No more output comes, and no input is taken. */
  get isOver(): boolean {
    return this.progress.ended || this.progress.settled || this.progress.detached;
  }

  follow(guard: TreeGuard): void {
    this.#guard = guard;
  }

  noteWrite(data: string | Uint8Array): void {
    if (this.isOver) return;
    this.dialogue.noteWrite();
    if (!this.plan.settings.pseudoTerminal) return;
    this.dialogue.expectEcho(toBytes(data), this.#guard?.driver?.terminalModes());
  }

  output(slot: number, bytes: Buffer): void {
    this.log?.add(bytes);
    this.transcript.outputs.add(slot, bytes);
  }

  flush(): void {
    this.transcript.outputs.flush();
  }

  event({ started, exit, end, missedBytes, resized, logFailed, detached }: TreeEvent): void {
    if (missedBytes) this.transcript.skip(missedBytes);
    if (resized) this.transcript.resize(resized);
    if (logFailed) {
      const { log = '' } = this.plan.options as JobOptions;
      const cause = systemError(logFailed.errno, logFailed.syscall);
      this.#logError = logFailure(log, 'is incomplete', cause);
    }
    if (detached) this.#advance('detached');
    if (started) this.pid = started.pid;
    if (exit || end) this.dialogue.giveUpOnEcho();
    if (exit) this.#announceExit(toExitStatus(exit));
    if (exit) this.#advance('exited');
    if (end) this.#advance('ended');
  }

  settled(ending: Ending): void {
    this.#announceExit({ code: null, signal: null });
    // A host may exit as soon as it has the result.
    if (this.log) this.log.end(() => this.#conclude(ending));
    else this.#conclude(ending);
    this.#advance('settled');
  }

  protected outputsForResult(): Outputs {
    return this.transcript.outputs;
  }

  #conclude(ending: Ending): void {
    // `result` never rejects, so an `onOutput` that threw is the reason of an abort.
    const interruption: Ending['interruption'] = ending.thrown
      ? { by: 'aborted', afterExit: false, reason: ending.thrown[0] }
      : ending.interruption;
    const outputs = this.outputsForResult();
    const { guard: _, ...result } = toResult(this.plan, { ...ending, interruption }, outputs);
    const logError = this.log?.error ?? this.#logError;
    this.#announceResult({ ...result, ...(logError && { logError }) } as JobResult);
  }

  readonly #holdOutput = (isHeld: boolean): void => {
    if (tryAddon() instanceof Error) return;
    // The end of a stop would wait behind output that is held.
    this.#guard?.driver?.pauseOutput(isHeld && !this.#guard.isStopping);
  };

  #advance(to: keyof Recorder['progress']): void {
    this.progress[to] = true;
    for (const watcher of this.watchers) watcher();
  }
}
