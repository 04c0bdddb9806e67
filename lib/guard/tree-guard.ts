import type { Cut, NativeStarted, NativeStop, NativeTreeEvent } from '../binding/index.js';
import { ProcguardError, warnOnce } from '../errors/index.js';
import { type ProcessIdentity, toIdentity } from '../identity/index.js';
import {
  checkStopOptions,
  emptyReport,
  type StopOptions,
  type StopReport,
  signalNumber,
} from '../signal/index.js';
import type { ListeningPort, ProcessInfo } from '../snapshot/index.js';
import type { Containment, Guard, Usage } from './guard.js';
import { liveGuards } from './registry.js';
import type { TreeDriver, TreeListener } from './tree-driver.js';

export interface GuardTerms {
  label: string | undefined;
  /** What is reported until the tree has started. */
  containment: Containment;
  /** The leader is our child: its exit will be reported, and keeps the event loop alive. */
  ownsLeader: boolean;
  /** It does not end with the host, so the reaper does not stop it. */
  isLasting?: boolean;
}

export function toStopReport(end: NativeTreeEvent['end']): StopReport {
  if (!end?.cut) return end ?? emptyReport();
  const { cut: _, ...report } = end;
  return report;
}

/** The one implementation of `Guard`. What it has beyond that is for the library's own use. */
export class TreeGuard implements Guard {
  readonly label: string | undefined;
  /** Runs first, since the output of a tree that has been let go is dropped. */
  beforeRelease: (() => void) | undefined;
  readonly #driver: TreeDriver | undefined;
  readonly #listener: TreeListener | undefined;
  readonly #ended: Promise<StopReport>;
  #resolveEnded!: (report: StopReport) => void;
  #started: NativeStarted | undefined;
  #identity: ProcessIdentity | undefined;
  #containment: Containment;
  #finalUsage: Usage | undefined;
  #cut: Cut | undefined;
  #newTimeout: number | undefined;
  #state: 'armed' | 'stopping' | 'released' | 'ended' = 'armed';
  /** No stop has been asked for but hang-ups, after which some may be kept. */
  #mayBeKept = true;
  #awaitsExit: boolean;
  #referenced = true;
  #resultPending = false;
  /** Somebody waits for the end: `'always'` holds the event loop even after `unref()`. */
  #endWanted: 'no' | 'if-referenced' | 'always' = 'no';

  /** With no driver, the guard is of a command that never started. */
  constructor(driver: TreeDriver | undefined, terms: GuardTerms, listener?: TreeListener) {
    this.label = terms.label;
    this.#driver = driver;
    this.#listener = listener;
    this.#containment = terms.containment;
    this.#awaitsExit = terms.ownsLeader && driver !== undefined;
    this.#ended = new Promise((resolve) => {
      this.#resolveEnded = resolve;
    });
    if (!terms.isLasting) liveGuards.add(this);
    if (driver) driver.listener = (event) => this.accept(event);
    else this.#end(emptyReport());
    this.#updateHold();
  }

  get identity(): ProcessIdentity | undefined {
    if (this.#started) this.#identity ??= toIdentity(this.#started, true);
    return this.#identity;
  }

  get containment(): Containment {
    return this.#containment;
  }

  get ended(): Promise<StopReport> {
    if (this.#endWanted === 'no') this.#wantEnd('if-referenced');
    return this.#ended;
  }

  get isStopping(): boolean {
    return this.#state === 'stopping';
  }

  /** Once the tree has ended: the leftovers that were stopped before they had finished. */
  get cut(): Cut | undefined {
    return this.#cut;
  }

  /** Once the tree has timed out: the limit that ran out, if the driver's `setTimeout` gave it. */
  get newTimeout(): number | undefined {
    return this.#newTimeout;
  }

  get driver(): TreeDriver | undefined {
    return this.#driver;
  }

  stop(options?: StopOptions): Promise<StopReport> {
    this.beginStop(checkStopOptions(options));
    this.#wantEnd('always');
    return this.#ended;
  }

  /** False if the tree has ended or was released. */
  beginStop(request: NativeStop = {}): boolean {
    if (!this.#isArmed()) return false;
    this.#state = 'stopping';
    this.#mayBeKept &&= request.keepsNohup === true;
    this.#driver?.stop(request);
    return true;
  }

  /** SIGKILL that holds even if the host ends right after the call. */
  kill(): void {
    if (!this.#isArmed()) return;
    this.#state = 'stopping';
    this.#mayBeKept = false;
    this.#driver?.kill();
  }

  signalTree(signal: NodeJS.Signals | number): boolean {
    const number = signalNumber(signal);
    return this.#isArmed() && this.#driver?.signal(number, false) === true;
  }

  tree(): ProcessInfo[] {
    return this.#isArmed() ? (this.#driver?.members() ?? []) : [];
  }

  async ports(): Promise<ListeningPort[]> {
    return this.#isArmed() ? (this.#driver?.ports() ?? []) : [];
  }

  async usage(): Promise<Usage> {
    if (!this.#started) return { cpuMs: 0, peakMemoryBytes: 0, memoryBytes: 0, processes: 0 };
    const current = this.#driver?.usage();
    if (current) return current;
    // The tree is over, and the event that says so may still be on its way.
    this.#wantEnd('always');
    await this.#ended;
    if (this.#finalUsage) return { ...this.#finalUsage };
    throw new ProcguardError(
      'ERR_PROCGUARD_UNREADABLE',
      'The usage of the tree was lost at its end',
    );
  }

  release(): void {
    if (this.#state !== 'armed') return;
    this.#state = 'released';
    liveGuards.delete(this);
    this.beforeRelease?.();
    this.#driver?.release();
    this.#wantEnd('always');
  }

  setReferenced(referenced: boolean): void {
    this.#referenced = referenced;
    this.#updateHold();
  }

  /** Holds the event loop until `letGo`, also once the leader has exited. */
  holdForResult(): void {
    this.#resultPending = true;
  }

  /** The caller has its result: what is still running neither reports output nor holds the loop. */
  letGo(): void {
    this.#resultPending = false;
    this.#awaitsExit = false;
    this.#driver?.mute();
    this.#updateHold();
  }

  [Symbol.dispose](): void {
    void this.stop();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }

  accept(event: NativeTreeEvent): void {
    if (event.started) {
      this.#started = event.started;
      this.#containment = event.started.containment;
    }
    if (event.timedOut) this.#newTimeout = event.newTimeout;
    if (event.timedOut && this.#state === 'armed') this.#state = 'stopping';
    if (event.settled && this.isStopping && this.#mayBeKept) this.#state = 'armed';
    if (event.end) this.#cut = event.end.cut;
    if (event.exit || event.failed) this.#awaitsExit = false;
    if (event.end) this.#finalUsage = event.usage;
    if (event.end || event.failed) this.#end(toStopReport(event.end));
    this.#updateHold();
    if (this.#state === 'ended' && !this.#awaitsExit) this.#driver?.close();
    this.#listener?.(event);
  }

  #isArmed(): boolean {
    return this.#state === 'armed' || this.#state === 'stopping';
  }

  #end(report: StopReport): void {
    this.#state = 'ended';
    liveGuards.delete(this);
    if (report.unverified !== undefined && this.#containment === 'tree') {
      this.#containment = 'walk';
      warnOnce('PROCGUARD_UNVERIFIED', `A tree could not be seen empty: ${report.unverified}`);
    }
    this.#resolveEnded(report);
  }

  #wantEnd(how: 'if-referenced' | 'always'): void {
    this.#endWanted = how;
    this.#updateHold();
  }

  #updateHold(): void {
    const wanted = this.#state === 'ended' ? 'no' : this.#endWanted;
    const busy = this.#awaitsExit || this.#resultPending || wanted === 'if-referenced';
    this.#driver?.hold(wanted === 'always' || (this.#referenced && busy));
  }
}
