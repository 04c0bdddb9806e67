// The functions that start a job. Each gives its guard as `started`, and what came of it as `finished`.
import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run, spawn, startJob } from 'procguard';
import { openLedger } from 'procguard/ledger';

const ledger = openLedger({ dir: join(tmpdir(), 'ledger'), owner: 'soak' });

function toOutcome({ exitCode: code, stdout, error, cleanup: report }) {
  return { code, stdout: stdout.replace('\r\n', '\n'), error: error?.code, report };
}

export const starters = {
  spawn(call, options) {
    const child = spawn(...call, options);
    const outcome = { stdout: '' };
    child.stdout?.on('data', (text) => {
      outcome.stdout += text;
    });
    child.on('error', ({ code }) => Object.assign(outcome, { error: code }));
    const closed = new Promise((resolve) => child.on('close', resolve));
    const finished = Promise.all([child.ended, child.exited, closed]);
    return {
      started: child,
      finished: finished.then(([report, { code }]) => ({ ...outcome, code, report })),
    };
  },
  run(call, options) {
    const running = run(...call, options);
    return { started: running.started, finished: running.then(toOutcome) };
  },
  job(call, options) {
    const job = startJob(...call, options);
    return { started: job, finished: job.result.then(toOutcome) };
  },
  lasting(call, options) {
    const name = randomUUID();
    const started = ledger.startJob(name, ...call, { ...options, lease: 0 });
    const finished = started.then(async (job) => {
      const outcome = toOutcome(await job.result);
      await ledger.remove(name);
      return outcome;
    });
    return { started, finished };
  },
  terminal: (call, options) =>
    starters.job(call, { ...options, terminal: { columns: 80, rows: 24 } }),
};
