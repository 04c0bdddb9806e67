import { isatty } from 'node:tty';
import type { TerminalSize } from '../binding/index.js';
import { quoted } from '../errors/index.js';
import type { JobResult, LastingJob } from '../job/index.js';
import { signalNumber } from '../signal/index.js';
import { print } from './display.js';
import { KeptOutput } from './kept-output.js';
import { findRecord, type LedgerFlags } from './ledger.js';
import { Mirror } from './mirror.js';
import { complain } from './output.js';

const CTRL_BRACKET = 0x1d;

interface Attachment {
  job: LastingJob;
  output: KeptOutput;
  detach(): void;
}

export async function attach(name: string, flags: LedgerFlags): Promise<void> {
  const { ledger, record } = await findRecord(name, flags);
  const job = record.job && (await ledger.attach(name));
  if (!job) throw new Error(`${quoted(name)} is not a job, so it cannot be attached to`);
  let isDetached = false;
  try {
    const output = new KeptOutput(ledger.dir, record);
    const detach = (): void => {
      isDetached = true;
      output.close();
    };
    process.on('SIGINT', detach);
    void wakeOnOutput(job, output);
    const size = record.options?.terminal as TerminalSize | undefined;
    if (size && process.stdout.isTTY) await onScreen({ job, output, detach }, size);
    else await asStream({ job, output, detach }, size !== undefined);
    if (!isDetached) return conclude(await job.result);
  } finally {
    job.detach();
    process.stdin.destroy();
  }
  complain(`Detached from ${quoted(name)}. Its lease runs while no host is attached`);
}

async function onScreen({ job, output, detach }: Attachment, size: TerminalSize): Promise<void> {
  const { stdin, stdout } = process;
  const mirror = new Mirror(output, size);
  const resize = (): void => {
    const { columns, rows } = stdout;
    // A terminal whose size was never set says 0.
    if (!(columns > 0 && rows > 0)) return;
    job.resize(columns, rows);
    mirror.resize({ columns, rows });
  };
  const type = (keys: Buffer): void => {
    const end = keys.indexOf(CTRL_BRACKET);
    mirror.dropHint();
    if (end !== 0) void job.write(end < 0 ? keys : keys.subarray(0, end));
    if (end >= 0) detach();
  };
  resize();
  stdout.on('resize', resize);
  if (stdin.isTTY) stdin.setRawMode(true).on('data', type).on('end', detach).on('error', detach);
  else void passInput(job);
  try {
    mirror.open(`procguard: ${stdin.isTTY ? 'Ctrl-]' : 'Ctrl-C'} detaches`);
    for await (const piece of output.toTheEnd()) if (!(await mirror.show(piece))) detach();
  } finally {
    mirror.close();
    if (stdin.isTTY) stdin.setRawMode(false);
  }
}

async function asStream({ job, output, detach }: Attachment, isOfTerminal: boolean): Promise<void> {
  if (process.stdin.isTTY) complain("Ctrl-C detaches, and Ctrl-D ends the job's input");
  void passInput(job);
  if (!(await print(output.toTheEnd(), { isOfTerminal }))) detach();
}

async function passInput(job: LastingJob): Promise<void> {
  try {
    for await (const bytes of process.stdin) await job.write(bytes);
    // Many servers exit at the end of their input, which a mere `< /dev/null` must not bring about.
    // Nor must a hangup, after which a terminal is none.
    if (isatty(process.stdin.fd)) job.endInput();
  } catch {
    // The job takes no more input, or there is none to read. Its output is shown all the same.
  }
}

async function wakeOnOutput(job: LastingJob, output: KeptOutput): Promise<void> {
  for await (const _ of job) output.wake();
  output.wake();
}

function conclude({ ok, outcome, reason, exitCode, signal }: JobResult): void {
  if (outcome !== 'exited' && reason) complain(reason);
  process.exitCode = ok ? 0 : exitCode || (signal ? 128 + signalNumber(signal) : 1);
}
