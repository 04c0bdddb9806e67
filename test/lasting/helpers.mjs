import { join } from 'node:path';
import { startScenario } from '../gauntlet/scenario.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { until } from '../helpers/processes.mjs';

export { printed, terminal } from '../job/helpers.mjs';
export { scratchLedger } from '../ledger/helpers.mjs';

export const sh = (script, options) => ['sh', ['-c', script], { lease: FOREVER, ...options }];

/** It prints `one`, reads a line, prints that, and exits with 3. */
export const DIALOGUE = 'echo one; read line; echo "got $line"; exit 3';

export async function listed(ledger, name) {
  return (await ledger.list()).find((record) => record.name === name);
}

export async function folderOf(ledger, name) {
  return join(ledger.dir, 'keepers', (await listed(ledger, name)).keeper.id);
}

export function untilEnded(ledger, name) {
  return until(async () => (await listed(ledger, name)).job.state === 'ended');
}

/** Another process that starts the job, or attaches to it, and stays. Resolves with it and the pid. */
export async function hostWith(context, { dir, owner }, name, call) {
  const scenario = async ({ require, report, stay, dir, owner, name, call }) => {
    stay();
    const ledger = require('procguard/ledger').openLedger({ dir, owner });
    report({ pid: (await ledger.startJob(name, ...call)).pid });
  };
  const host = startScenario(context, { dir, owner, name, call }, scenario);
  return { host, pid: await host.next('pid') };
}
