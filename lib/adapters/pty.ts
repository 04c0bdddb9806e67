// node-pty 1.x's interface, over a guarded tree.
import { Detail, readRowsSync } from '../binding/index.js';
import { Capture, checkData, toBytes } from '../capture/index.js';
import { checkFunction, ProcguardError } from '../errors/index.js';
import { GuardFace, type TreeGuard } from '../guard/index.js';
import { signalNumber } from '../signal/index.js';
import { PtyEvents } from './pty-events.js';
import { type PtyPlan, planPty, toPixels, toSize } from './pty-plan.js';
import type {
  IDisposable,
  IPty,
  IPtyForkOptions,
  IWindowsPtyForkOptions,
  PixelSize,
} from './pty-types.js';

export type * from './pty-types.js';

type Listener = Parameters<PtyEvents['listeners']['on']>[1];

const ENDING_SIGNALS = ['SIGHUP', 'SIGTERM', 'SIGKILL'] as const;

/**
 * Starts a command on a new pseudo-terminal. As in node-pty, a command that cannot be started throws
 * on Windows, and elsewhere prints why and exits with 1.
 */
export function spawn(
  file: string,
  args?: readonly string[] | string,
  options?: IPtyForkOptions | IWindowsPtyForkOptions,
): IPty {
  const plan = planPty(file, args, options);
  const events = new PtyEvents(plan.encoding);
  const capture = new Capture(plan, events);
  capture.start('foreground');
  const error = events.ending?.error;
  const throws = error instanceof ProcguardError || process.platform === 'win32';
  if (!capture.guard || (error && throws)) throw error;
  return new Pty(plan, capture.guard, events);
}

export default { spawn };

class Pty extends GuardFace implements IPty {
  readonly pid: number;
  readonly ptsName: string | undefined;
  handleFlowControl: boolean;
  readonly #plan: PtyPlan;
  readonly #guard: TreeGuard;
  readonly #events: PtyEvents;
  #size: PtyPlan['size'];
  #isReleased = false;

  constructor(plan: PtyPlan, guard: TreeGuard, events: PtyEvents) {
    super(guard);
    this.pid = events.started?.pid ?? Number.NaN;
    this.ptsName = events.started?.terminalName;
    this.handleFlowControl = Boolean(plan.given.handleFlowControl);
    this.#plan = plan;
    this.#guard = guard;
    this.#events = events;
    this.#size = plan.size;
  }

  readonly onData: IPty['onData'] = (listener) => this.#subscribe('data', listener, (data) => data);

  readonly onExit: IPty['onExit'] = (listener) =>
    this.#subscribe('exit', listener, (exitCode, signal) => ({ exitCode, signal }));

  #subscribe<Event>(
    name: string,
    listener: (event: Event) => unknown,
    toEvent: (...values: Parameters<Listener>) => Event,
  ): IDisposable {
    checkFunction('listener', listener);
    const relay: Listener = (...values) => void listener(toEvent(...values));
    this.on(name, relay);
    return { dispose: () => this.removeListener(name, relay) };
  }

  on(name: string, listener: Listener): void {
    this.#events.listeners.on(name, listener);
  }

  addListener(name: string, listener: Listener): void {
    this.on(name, listener);
  }

  once(name: string, listener: Listener): void {
    this.#events.listeners.once(name, listener);
  }

  removeListener(name: string, listener: Listener): void {
    this.#events.listeners.removeListener(name, listener);
  }

  removeAllListeners(name: string): void {
    this.#events.listeners.removeAllListeners(name);
  }

  override release(): void {
    this.#isReleased ||= !this.#guard.isStopping;
    super.release();
  }

  get fd(): number {
    // The master has gone to the relay, and its number may be somebody else's.
    if (this.#isReleased) return -1;
    return (this.#driver && this.#events.started?.terminalMaster) ?? -1;
  }

  get cols(): number {
    return this.#size.columns;
  }

  get rows(): number {
    return this.#size.rows;
  }

  get process(): string {
    const group = this.#driver?.foreground();
    return (group !== undefined && titleOf(group)) || this.#plan.name;
  }

  /** Undefined once the command has exited, or the terminal is destroyed. */
  get #driver(): TreeGuard['driver'] {
    return this.#events.ending || this.#events.isDestroyed ? undefined : this.#guard.driver;
  }

  write(data: string | Uint8Array): void {
    const { given, encoding } = this.#plan;
    checkData(data);
    if (this.handleFlowControl && data === (given.flowControlPause || '\x13')) this.pause();
    else if (this.handleFlowControl && data === (given.flowControlResume || '\x11')) this.resume();
    else this.#driver?.writeInput(toBytes(data, encoding === 'buffer' ? 'utf8' : encoding));
  }

  /** A terminal cannot be closed for writing alone, so under node-pty too this only writes. */
  end(data?: string | Uint8Array): void {
    if (data !== undefined) this.write(data);
  }

  resize(columns: number, rows: number, pixelSize?: PixelSize): void {
    const size = toSize(columns, rows);
    const pixels = toPixels(pixelSize);
    this.#driver?.resize({ ...size, ...pixels });
    this.#size = size;
  }

  clear(): void {}

  pause(): void {
    if (!this.#guard.isStopping) this.#driver?.pauseOutput(true);
  }

  resume(): void {
    this.#driver?.pauseOutput(false);
  }

  kill(signal?: string): void {
    const usual = process.platform === 'win32' ? 'SIGTERM' : 'SIGHUP';
    const number = signalNumber((signal || usual) as NodeJS.Signals);
    const endsTree = ENDING_SIGNALS.some((name) => signalNumber(name) === number);
    const request = {
      signal: number,
      keepsNohup: usual === 'SIGHUP' && number === signalNumber(usual),
    };
    // A released tree is no longer ours to stop, but its leader can be signalled.
    if (!endsTree || !this.#guard.beginStop(request)) this.#driver?.signal(number, true);
  }

  destroy(): void {
    this.resume();
    this.kill();
    this.#events.isDestroyed = true;
  }
}

function titleOf(pid: number): string | undefined {
  try {
    const [row] = readRowsSync(Detail.full, pid);
    return process.platform === 'linux' ? row?.argv?.[0] : row?.name;
  } catch {
    // A title is for display, and there is another to show.
    return undefined;
  }
}
