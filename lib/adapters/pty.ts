// node-pty 1.x's interface, over a guarded tree.
import { Detail, readRowsSync } from '../binding/index.js';
import { Capture, checkData, toBytes } from '../capture/index.js';
import { ProcguardError } from '../errors/index.js';
import { GuardFace, type TreeGuard } from '../guard/index.js';
import { signalNumber } from '../signal/index.js';
import { PtyEvents } from './pty-events.js';
import { type PtyPlan, planPty, toSize } from './pty-plan.js';
import type { IPty, IPtyForkOptions, IWindowsPtyForkOptions } from './pty-types.js';

export type * from './pty-types.js';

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
  readonly onData: IPty['onData'];
  readonly onExit: IPty['onExit'];
  handleFlowControl: boolean;
  readonly #plan: PtyPlan;
  readonly #guard: TreeGuard;
  readonly #events: PtyEvents;
  #size: PtyPlan['size'];

  constructor(plan: PtyPlan, guard: TreeGuard, events: PtyEvents) {
    super(guard);
    this.pid = events.pid;
    this.onData = events.data.subscribe;
    this.onExit = events.exit.subscribe;
    this.handleFlowControl = Boolean(plan.given.handleFlowControl);
    this.#plan = plan;
    this.#guard = guard;
    this.#events = events;
    this.#size = plan.size;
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

  /** Undefined once the command has exited. */
  get #driver(): TreeGuard['driver'] {
    return this.#events.ending ? undefined : this.#guard.driver;
  }

  write(data: string | Uint8Array): void {
    const { given, encoding } = this.#plan;
    checkData(data);
    if (this.handleFlowControl && data === (given.flowControlPause || '\x13')) this.pause();
    else if (this.handleFlowControl && data === (given.flowControlResume || '\x11')) this.resume();
    else this.#driver?.writeInput(toBytes(data, encoding === 'buffer' ? 'utf8' : encoding));
  }

  resize(columns: number, rows: number): void {
    const size = toSize(columns, rows);
    this.#driver?.resize(size.columns, size.rows);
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
    // A released tree is no longer ours to stop, but its leader can be signalled.
    if (!endsTree || !this.#guard.beginStop({ signal: number })) this.#driver?.signal(number, true);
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
