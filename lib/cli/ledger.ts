import { quoted } from '../errors/index.js';
import {
  hasEnded,
  type JobState,
  type LedgerOptions,
  type LedgerProblem,
  type LedgerRecord,
  openLedger,
} from '../ledger/index.js';
import type { StopOrder } from '../signal/index.js';
import { complain, type Outcome, sentence, table } from './output.js';
import { stopOutcome } from './stop.js';

export interface LedgerFlags {
  app?: string;
  dir?: string;
  owner?: string;
  allOwners?: boolean;
  dryRun?: boolean;
  grace?: number;
  stopOrder?: StopOrder;
}

export async function listRecords(flags: LedgerFlags): Promise<Outcome> {
  const { ledger, problems } = open(flags);
  const records = await ledger.list({ allOwners: flags.allOwners });
  const ownerColumn = (cell: string) => (flags.allOwners ? [cell] : []);
  const rows = records.map(({ owner, name, identity, status, job, command }) => [
    ...ownerColumn(owner),
    name,
    String(identity.pid),
    job && status !== 'unknown' ? describeState(job) : status === 'same' ? 'running' : status,
    command.join(' '),
  ]);
  const heading = [...ownerColumn('OWNER'), 'NAME', 'PID', 'STATUS', 'COMMAND'];
  const none = flags.allOwners ? 'No records.' : `No records of the owner ${ledger.owner}.`;
  return {
    data: { records, problems },
    lines: rows.length > 0 ? table([heading, ...rows]) : [none],
    complaints: problems.map(describe),
  };
}

export async function stopRecords(name: string | undefined, flags: LedgerFlags): Promise<Outcome> {
  const { ledger, problems } = open(flags);
  const isMeant = (record: LedgerRecord) => (name ?? record.name) === record.name;
  // Through a ledger of its own, so that no problem is told twice.
  const listJobs = async () =>
    (await open(flags).ledger.list()).filter((one) => one.job && isMeant(one));
  const jobs = await listJobs();
  let outcome: Outcome;
  if (flags.dryRun) {
    const records = (await ledger.list()).filter(
      (record) => isMeant(record) && !hasEnded(record.status),
    );
    const stopped = records.filter(({ status }) => status === 'same').map(summary);
    const survivors = records.filter(({ status }) => status !== 'same').map(summary);
    const lines = [...sentence('Would stop', stopped), ...sentence('Cannot check', survivors)];
    outcome = { data: { stopped, survivors, forced: false }, lines, failed: survivors.length > 0 };
  } else {
    outcome = stopOutcome(
      await ledger.stop(name, { gracePeriod: flags.grace, stopOrder: flags.stopOrder }),
    );
  }
  const staying = flags.dryRun
    ? jobs.filter(({ status }) => status === 'unknown')
    : await listJobs();
  const removed = jobs.filter((job) => !staying.some((other) => other.name === job.name));
  const lines = [
    ...outcome.lines,
    ...jobSentence(flags.dryRun ? 'Would remove' : 'Removed', removed),
  ];
  const nothing = name === undefined ? 'Nothing' : `Nothing named ${quoted(name)}`;
  return {
    data: outcome.data,
    lines: lines.length > 0 ? lines : [`${nothing} to stop for ${ledger.owner}.`],
    complaints: [...(outcome.complaints ?? []), ...problems.map(describe)],
    failed: outcome.failed || problems.length > 0,
  };
}

export async function pruneRecords(flags: LedgerFlags): Promise<Outcome> {
  const { dryRun } = flags;
  const report = await open(flags).ledger.prune({ dryRun });
  const { dropped, stopped, failures, problems } = report;
  const jobs = dropped.filter(({ options }) => options);
  const drop = dryRun ? 'Would drop' : 'Dropped';
  return {
    data: report,
    lines: [
      ...sentence(drop, dropped.filter(({ options }) => !options).map(summary)),
      ...jobSentence(drop, jobs),
      ...sentence(dryRun ? 'Would stop orphans' : 'Stopped orphans', stopped.map(summary)),
    ],
    complaints: [
      ...failures.map(({ name, reason }) => (name ? `${name}: ${reason}` : reason)),
      ...problems.map(describe),
    ],
    failed: failures.length > 0,
  };
}

/** A job comes before a record of the same name. */
export async function findRecord(name: string, flags: LedgerFlags) {
  const { ledger, problems } = open(flags);
  const named = (await ledger.list()).filter((record) => record.name === name);
  const record = named.find(({ job }) => job) ?? named[0];
  if (record) return { ledger, record };
  problems.map(describe).forEach(complain);
  throw new Error(`The owner ${quoted(ledger.owner)} has no job or record named ${quoted(name)}`);
}

function describeState({ state, leaseLeft, exitCode, signal, stopped }: JobState): string {
  if (state === 'ended') {
    const how = stopped ? 'stopped' : 'ended';
    if (signal) return `${how}, ${signal}`;
    return typeof exitCode === 'number' ? `${how}, exit code ${exitCode}` : how;
  }
  if (leaseLeft === undefined) return 'running, attached';
  if (leaseLeft === Number.POSITIVE_INFINITY) return 'running, endless lease';
  return `running, lease ${formatSeconds(Math.ceil(leaseLeft / 1000))}`;
}

function formatSeconds(total: number): string {
  const parts = { h: Math.floor(total / 3600), m: Math.floor(total / 60) % 60, s: total % 60 };
  const shown = Object.entries(parts).map(([unit, count]) => (count > 0 ? count + unit : ''));
  return shown.join('') || '0s';
}

// The pid of a job that has ended means nothing any more.
function jobSentence(verb: string, jobs: LedgerRecord[]): string[] {
  const names = jobs.map(({ name }) => name).join(', ');
  return jobs.length === 0 ? [] : [`${verb} jobs, with their output: ${names}.`];
}

function open({ app, dir, owner = process.cwd() }: LedgerFlags) {
  const problems: LedgerProblem[] = [];
  const onProblem = (problem: LedgerProblem) => void problems.push(problem);
  return { ledger: openLedger({ app, dir, owner, onProblem } as LedgerOptions), problems };
}

function summary({ name, identity }: LedgerRecord) {
  return { pid: identity.pid, name };
}

function describe({ file, reason }: LedgerProblem): string {
  return `${file} cannot be used: ${reason}`;
}
