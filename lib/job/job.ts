import { tryAddon } from '../binding/index.js';
import { Capture, checkData } from '../capture/index.js';
import { checkMilliseconds, ProcguardError } from '../errors/index.js';
import { type ExitStatus, GuardFace, type TreeGuard } from '../guard/index.js';
import { marker } from '../output/index.js';
import { checkCells } from '../request/index.js';
import { guardOver } from '../start/index.js';
import type { Terminal } from '../terminal/index.js';
import { planJob } from './plan.js';
import { Recorder } from './recorder.js';
import type {
  Job,
  JobConditions,
  JobReadOptions,
  JobResult,
  JobScreen,
  JobText,
  JobWait,
} from './types.js';
import { waitFor } from './wait.js';

export function createJob(file: string, args: unknown, options: unknown): Job {
  const plan = planJob(file, args, options);
  const recorder = new Recorder(plan, plan.options.log);
  // The log can go to the leftovers' relay only from here, where it is known how much of it is written.
  const releasesHere =
    plan.settings.leftovers === 'release' && recorder.log && !(tryAddon() instanceof Error);
  const settings = releasesHere ? { ...plan.settings, leftovers: 'keep' as const } : plan.settings;
  const capture = new Capture({ ...plan, settings }, recorder);
  try {
    capture.start('foreground');
  } catch (misuse) {
    recorder.log?.close();
    throw misuse;
  }
  const guard = capture.guard ?? guardOver(undefined, plan.settings);
  recorder.follow(guard);
  if (releasesHere) recorder.watchers.add(() => recorder.progress.exited && guard.release());
  return new RunningJob(capture, guard, recorder);
}

export class RunningJob extends GuardFace implements Job {
  readonly pid: number | undefined;
  readonly exited: Promise<ExitStatus>;
  readonly result: Promise<JobResult>;
  readonly #capture: Capture;
  readonly #guard: TreeGuard;
  readonly #recorder: Recorder;

  constructor(capture: Capture, guard: TreeGuard, recorder: Recorder) {
    super(guard);
    this.pid = recorder.pid;
    this.exited = recorder.exited;
    this.result = recorder.result;
    this.#capture = capture;
    this.#guard = guard;
    this.#recorder = recorder;
  }

  get cursor(): number {
    return this.#recorder.transcript.end;
  }

  read(cursor = 0, options: JobReadOptions = {}): JobText {
    const { transcript } = this.#recorder;
    transcript.checkCursor('cursor', cursor);
    return transcript.read(cursor, options);
  }

  async screen(): Promise<JobScreen> {
    return this.#terminalFor('look at').screen();
  }

  setTimeout(ms: number | undefined): void {
    if (ms !== undefined) checkMilliseconds('ms', ms);
    this.#capture.setTimeout(ms);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string, void> {
    const { transcript } = this.#recorder;
    for (let from = 0; from < transcript.end || !this.#recorder.isOver; ) {
      const { text, cursor, missedBytes } = transcript.read(from, {});
      from = cursor;
      if (missedBytes > 0) yield marker(missedBytes) + text;
      else if (text !== '') yield text;
      else if (!this.#recorder.isOver) await this.#news();
    }
  }

  write(data: string | Uint8Array): Promise<void> {
    checkData(data);
    this.#recorder.noteWrite(data);
    const sent = this.#recorder.isOver ? Promise.resolve(false) : this.#capture.write(data);
    const written = sent.then((open) => {
      if (open) return;
      const details = { code: 'EPIPE', syscall: 'write' };
      throw Object.assign(new Error("write EPIPE: the job's input is closed"), details);
    });
    // A command may exit at any moment, and that must not end a host which did not wait for this.
    written.catch(() => {});
    return written;
  }

  endInput(): void {
    this.#capture.endInput();
  }

  resize(columns: number, rows: number): void {
    checkCells('columns', columns);
    checkCells('rows', rows);
    const terminal = this.#terminalFor('resize');
    if (this.#recorder.isOver) return;
    const size = { columns, rows };
    this.#guard.driver?.resize(size);
    terminal.resize(size);
    this.#recorder.transcript.resize(size);
  }

  waitFor(until: JobConditions): Promise<JobWait> {
    return waitFor(this.#guard, this.#recorder, until);
  }

  #terminalFor(purpose: string): Terminal {
    if (this.#capture.terminal) return this.#capture.terminal;
    const message = `This job has no terminal to ${purpose}. Start it with terminal: { columns, rows }.`;
    throw new ProcguardError('ERR_PROCGUARD_UNSUPPORTED', message);
  }

  #news(): Promise<void> {
    const { transcript, watchers } = this.#recorder;
    return new Promise((resolve) => {
      const wake = (): void => {
        transcript.listeners.delete(wake);
        watchers.delete(wake);
        resolve();
      };
      transcript.listeners.add(wake);
      watchers.add(wake);
    });
  }
}
