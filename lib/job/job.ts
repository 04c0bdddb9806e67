import { Capture, checkData } from '../capture/index.js';
import { checkMilliseconds, checkString, invalidValue, ProcguardError } from '../errors/index.js';
import { type ExitStatus, GuardFace, type TreeGuard } from '../guard/index.js';
import { marker } from '../output/index.js';
import { checkCells } from '../request/index.js';
import { planRun, type RunFace, type RunOptions, splitRunArguments } from '../run/index.js';
import { guardOver } from '../start/index.js';
import type { Terminal } from '../terminal/index.js';
import { Recorder } from './recorder.js';
import type {
  Job,
  JobConditions,
  JobOptions,
  JobReadOptions,
  JobResult,
  JobScreen,
  JobText,
  JobWait,
} from './types.js';
import { waitFor } from './wait.js';

const JOB: RunFace = {
  name: 'startJob()',
  leftovers: 'keep',
  makesTerminals: true,
  keepsInputOpen: true,
};

const NOT_FOR_JOBS = {
  input: 'call write()',
  check: 'look at result.ok',
  truncation: 'the newest output is kept',
} as const;

export function createJob(file: string, second: unknown, third: unknown): Job {
  const { args, options } = splitRunArguments<JobOptions & RunOptions>(file, second, third);
  for (const [name, instead] of Object.entries(NOT_FOR_JOBS)) {
    const value = options[name as keyof typeof NOT_FOR_JOBS];
    if (value !== undefined)
      throw invalidValue(`options.${name}`, `is not for a job: ${instead}`, value);
  }
  if (options.log !== undefined) checkString('options.log', options.log);
  // A stderr that was sent elsewhere stays there.
  options.mergeOutput ??= options.stdio === undefined || areBothPiped(options.stdio);
  options.truncation = 'mark';
  const plan = planRun(file, args, options, JOB);
  const recorder = new Recorder(plan, options.log);
  const deadlines = plan.deadlines && { ...plan.deadlines, endWithLeader: false };
  const capture = new Capture({ ...plan, deadlines, until: 'end' }, recorder);
  try {
    capture.start('foreground');
  } catch (misuse) {
    recorder.log?.close();
    throw misuse;
  }
  const guard = capture.guard ?? guardOver(undefined, plan.settings);
  recorder.follow(guard);
  return new RunningJob(capture, guard, recorder);
}

function areBothPiped(stdio: NonNullable<JobOptions['stdio']>): boolean {
  const entries = Array.isArray(stdio) ? [stdio[1], stdio[2]] : [stdio];
  return entries.every((entry) => (entry ?? 'pipe') === 'pipe' || entry === 'overlapped');
}

class RunningJob extends GuardFace implements Job {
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
