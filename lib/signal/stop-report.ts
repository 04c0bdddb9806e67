export interface ProcessSummary {
  pid: number;
  name: string;
}

export interface StopReport {
  /** Seen gone. */
  stopped: ProcessSummary[];
  /** Not seen gone: they may not be signalled, cannot be read, or have outlasted SIGKILL. */
  survivors: ProcessSummary[];
  /** Let go: shared programs, and whoever `spare` adds. Absent if there are none. */
  spared?: ProcessSummary[];
  /** Daemons that run on, still guarded. Absent if there are none. */
  kept?: ProcessSummary[];
  /** SIGKILL was sent. */
  forced: boolean;
  /** The cap in `resources` for which the tree was killed. */
  exceeded?: 'memoryBytes' | 'processes' | 'cpuMs';
  /** With `exceeded`: how much the tree was seen to use, in the unit of that cap. */
  reached?: number;
  /** Why the lists may be incomplete, if they may. */
  unverified?: string;
}

export function emptyReport(): StopReport {
  return { stopped: [], survivors: [], forced: false };
}

/** As people read it: `node (PID 812), sh (PID 813)`. */
export function nameProcesses(processes: readonly ProcessSummary[]): string {
  return processes.map(({ pid, name }) => `${name} (PID ${pid})`).join(', ');
}

/** Trees may overlap, so each process and each doubt is listed once. The first excess is kept. */
export function mergeReports(reports: readonly StopReport[]): StopReport {
  const merged = (list: 'stopped' | 'survivors' | 'spared') => {
    const all = reports.flatMap((report) => report[list] ?? []);
    return [...new Map(all.map((one) => [one.pid, one])).values()];
  };
  const spared = merged('spared');
  const { exceeded, reached } = reports.find((report) => report.exceeded) ?? {};
  const unverified = [...new Set(reports.flatMap((report) => report.unverified ?? []))].join('; ');
  return {
    stopped: merged('stopped'),
    survivors: merged('survivors'),
    ...(spared.length > 0 && { spared }),
    forced: reports.some((report) => report.forced),
    ...(exceeded && { exceeded }),
    ...(reached !== undefined && { reached }),
    ...(unverified && { unverified }),
  };
}
