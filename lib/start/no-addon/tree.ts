import type { ChildProcess } from 'node:child_process';
import { addon, type NativeStop, type NativeTreeEvent, Slot } from '../../binding/index.js';
import type { TreeDriver, TreeListener } from '../../guard/index.js';
import { stopsLeftovers } from '../../request/index.js';
import { afterPoll, childProcess, clearTimeout, now, setTimeout } from '../../runtime/index.js';
import { DEFAULT_GRACE_PERIOD, signalNumber } from '../../signal/index.js';
import type { ProcessInfo } from '../../snapshot/index.js';
import type { Launch } from '../plan.js';
import { endWithHost, forgetTree } from './hooks.js';
import { type EndingTree, hasOnlyZombies } from './last-wait.js';
import { PlainPipes } from './pipes.js';
import { UnsupportedOperations } from './unsupported.js';

const POLL_INTERVAL = 20;
// The rules of native/policy/, with output as the only fact.
const QUIET = 250;
const LONGEST_WAIT = 60_000;
const SHELL = /(^|\/)(a|ba|c|da|fi|k|mk|tc|ya|z)?sh$/;
const PATIENCE = 3000;
// Once the leader is reaped, only having just seen the group says that its id is still ours.
const LONGEST_BLIND_SPELL = 1000;

/** A process group held from JavaScript alone, for platforms that have no addon. */
export class PlainTree extends UnsupportedOperations implements TreeDriver, EndingTree {
  listener: TreeListener | undefined;
  readonly #child: ChildProcess;
  readonly #plan: Launch;
  readonly #leadsGroup: boolean;
  readonly #pipes: PlainPipes;
  #poller: NodeJS.Timeout | undefined;
  #held = true;
  #over = false;
  #lastSeen: number | undefined;
  /** While leftovers are waited for: when the leader exited. */
  #lingersSince: number | undefined;
  #wasCut = false;
  #killDue = Number.POSITIVE_INFINITY;
  /** The grace period begins at the leader's exit, as after `kill()`. */
  #awaitsLeader = false;
  #forced = false;
  #stoppedLeader = false;

  constructor(child: ChildProcess, plan: Launch, leadsGroup: boolean) {
    super();
    this.#child = child;
    this.#plan = plan;
    this.#leadsGroup = leadsGroup;
    this.#pipes = new PlainPipes(child, plan, (event) => this.#emit(event));
    endWithHost(this);
    if (child.pid !== undefined) {
      child.once('exit', (code, signal) => this.#onExit(code, signal));
      return;
    }
    child.once('error', ({ errno = 0 }: NodeJS.ErrnoException) => {
      this.#finish();
      this.#emit({ failed: { errno, syscall: 'spawn' } });
    });
  }

  setTimeout(ms: number | undefined): void {
    if (!this.#over && this.#killDue === Number.POSITIVE_INFINITY) this.#pipes.setTimeout(ms);
  }

  stop(request: NativeStop): void {
    if (this.#over) return;
    const { settings, command } = this.#plan;
    const { signal = settings.killSignal, gracePeriod = settings.gracePeriod } = request;
    const pauses =
      request.awaitsLeader &&
      gracePeriod === undefined &&
      this.#lastSeen === undefined &&
      !SHELL.test(command.file);
    this.#awaitsLeader ||= pauses === true;
    this.#wasCut ||= this.#isPrinting();
    this.#lingersSince = undefined;
    const atOnce = gracePeriod === 0 || signal === signalNumber('SIGKILL');
    const grace = gracePeriod ?? DEFAULT_GRACE_PERIOD + (pauses ? LONGEST_WAIT : 0);
    const isFirst = this.#killDue === Number.POSITIVE_INFINITY;
    this.#killDue = Math.min(this.#killDue, now() + (atOnce ? 0 : grace));
    this.#stoppedLeader ||= this.#lastSeen === undefined;
    if (isFirst && !atOnce && this.signal(signal, false) && this.#leadsGroup) {
      this.signal(signalNumber('SIGCONT'), false);
    }
    this.#poll();
  }

  kill(): void {
    this.stop({ gracePeriod: 0 });
  }

  abandon(): void {
    this.stop({});
  }

  stillRuns(): boolean {
    this.#poll();
    return this.signal(0, false) && !hasOnlyZombies(this.#child.pid as number, this.#leadsGroup);
  }

  release(): void {
    if (this.#killDue === Number.POSITIVE_INFINITY) this.#end();
  }

  signal(signal: number, leaderOnly: boolean): boolean {
    const { pid } = this.#child;
    const toGroup = this.#leadsGroup && !leaderOnly;
    const stillOurs = this.#lastSeen === undefined || (toGroup && !this.#lostSight());
    if (pid === undefined || pid <= 1 || !stillOurs) return false;
    try {
      return process.kill(toGroup ? -pid : pid, signal);
    } catch (error) {
      // macOS denies a group of zombies, so there a denial is no sign of life.
      return (error as NodeJS.ErrnoException).code === 'EPERM' && process.platform !== 'darwin';
    }
  }

  members(): ProcessInfo[] {
    addon();
    return [];
  }

  writeInput(bytes: Uint8Array): void {
    this.#pipes.write(bytes);
  }

  endInput(): void {
    this.#child.stdin?.end();
  }

  mute(): void {
    this.#pipes.mute();
  }

  hold(held: boolean): void {
    this.#held = held;
    const method = held ? 'ref' : 'unref';
    childProcess().ChildProcess.prototype[method].call(this.#child);
    this.#poller?.[method]();
  }

  close(): void {
    this.#pipes.mute();
  }

  #emit(event: NativeTreeEvent): void {
    // A released leader is not ours to stop.
    if (event.timedOut && this.#over) return;
    this.listener?.(event);
    if (event.timedOut) this.stop({});
  }

  // Output that is already in the pipes is read first.
  #emitAfterOutput(event: NativeTreeEvent): void {
    if (this.#plan.slots.includes(Slot.captured)) afterPoll(() => this.#emit(event));
    else this.#emit(event);
  }

  #onExit(code: number | null, signal: NodeJS.Signals | null): void {
    this.#lastSeen = now();
    const { settings } = this.#plan;
    const status = signal ? { signal: signalNumber(signal) } : { code: code ?? undefined };
    this.#emitAfterOutput({ exit: { ...status, ...(this.#stoppedLeader && { stopped: true }) } });
    if (this.#awaitsLeader) this.#killDue = Math.min(this.#killDue, now() + DEFAULT_GRACE_PERIOD);
    if (stopsLeftovers(settings) && !this.#stoppedLeader) this.#lingersSince = this.#lastSeen;
    if (settings.leftovers === 'release') this.release();
    this.#poll();
  }

  #poll(): void {
    clearTimeout(this.#poller);
    if (this.#over) return;
    const time = now();
    if (!this.signal(0, false) && this.#lastSeen !== undefined) {
      this.#end(this.#blindSpot());
      return;
    }
    this.#lastSeen &&= time;
    if (time >= this.#killDue + PATIENCE) {
      this.#end('the group outlasted SIGKILL, and its members cannot be named without the addon');
      return;
    }
    if (time >= this.#killDue)
      this.#forced = this.signal(signalNumber('SIGKILL'), false) || this.#forced;
    this.#poller = setTimeout(() => this.#poll(), POLL_INTERVAL);
    if (!this.#held) this.#poller.unref();
    if (this.#hasLingered(time)) this.stop({});
  }

  #hasLingered(time: number): boolean {
    if (this.#lingersSince === undefined || time < this.#lingersSince + QUIET) return false;
    const { longestLinger, gracePeriod } = this.#plan.settings;
    const limit = Math.max(longestLinger ?? gracePeriod ?? LONGEST_WAIT, 2 * QUIET);
    return time >= this.#pipes.lastOutput + QUIET || time >= this.#lingersSince + limit;
  }

  // The first moments after the exit still bring the leader's own output.
  #isPrinting(): boolean {
    if (this.#lingersSince === undefined) return false;
    return this.#pipes.lastOutput > Math.max(this.#lingersSince + POLL_INTERVAL, now() - QUIET);
  }

  #lostSight(): boolean {
    return now() - (this.#lastSeen ?? 0) > LONGEST_BLIND_SPELL;
  }

  #blindSpot(): string | undefined {
    if (!this.#leadsGroup) return 'descendants cannot be seen without the addon';
    return this.#lostSight()
      ? "the group's id may have been reused, so it was left alone"
      : undefined;
  }

  #end(unverified?: string): void {
    if (this.#over) return;
    this.#finish();
    const leader = { pid: this.#child.pid as number, name: this.#plan.command.file };
    const named = this.#stoppedLeader ? [leader] : [];
    const [stopped, survivors] = this.#lastSeen === undefined ? [[], named] : [named, []];
    const cut = this.#wasCut && { cut: { members: [], leftInputUnread: false } };
    this.#emitAfterOutput({
      end: { stopped, survivors, forced: this.#forced, ...cut, ...(unverified && { unverified }) },
    });
  }

  #finish(): void {
    this.#over = true;
    clearTimeout(this.#poller);
    forgetTree(this);
  }
}
