import { printable } from '../errors/index.js';
import type { ProcessSummary } from '../signal/index.js';
import type { RestartReport, Service, SweepReport } from './types.js';

export function stopCommand(pids: number[], platform = process.platform): string {
  if (platform !== 'win32') return `kill ${pids.join(' ')}`;
  return `taskkill /F ${pids.map((pid) => `/PID ${pid}`).join(' ')}`;
}

/** `strays` are descendants that outlasted the stop. */
export function sweepSummary(
  report: Omit<SweepReport, 'summary'>,
  strays: ProcessSummary[],
  dryRun: boolean,
): string {
  const { stopped, survivors, skipped, unrecorded } = report;
  const unreadable = skipped.filter(({ reason }) => reason === 'unreadable');
  const advice = `To stop by hand: ${stopCommand(unrecorded.map(({ pid }) => pid))}`;
  return lines([
    ...sentence(dryRun ? 'Would stop' : 'Stopped', stopped.map(named)),
    ...sentence('Still running', [
      ...survivors.map(named),
      ...strays.map(({ name, pid }) => named({ kind: name, pid })),
    ]),
    ...sentence(
      'Could not be checked',
      unreadable.map(({ pid }) => `PID ${pid}`),
    ),
    ...sentence('Not recorded, so left running', unrecorded.map(named)),
    ...(unrecorded.length > 0 ? [advice] : []),
  ]);
}

export function restartSummary(report: Omit<RestartReport, 'summary'>): string {
  return lines([
    ...sentence('Restarted', report.started.map(named)),
    ...sentence('Already running again', report.running.map(named)),
    ...report.failures.map(({ kind, reason }) => `Could not restart ${kind}: ${reason}`),
  ]);
}

function named({ kind, pid }: Pick<Service, 'kind' | 'pid'>): string {
  return `${kind} (PID ${pid})`;
}

function sentence(heading: string, items: string[]): string[] {
  return items.length > 0 ? [`${heading}: ${items.join(', ')}.`] : [];
}

function lines(texts: string[]): string {
  return texts.map(printable).join('\n');
}
