import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { identify, stopProcess } from 'procguard';
import { defineServices } from 'procguard/ledger';
import { DAEMON, scratchLedger, start } from '../ledger/helpers.mjs';

export const kinds = {
  daemon: { args: (args) => args[0] === 'serve', restartable: true },
  proxy: { args: ['proxy'] },
};

/** A Node application whose script is a copy of `source`. */
export function setUp(context, source = DAEMON) {
  const made = scratchLedger(context);
  const script = join(made.scratch, 'app.cjs');
  const pidFile = join(made.scratch, 'app.pid');
  copyFileSync(source, script);
  const services = defineServices({ script, kinds, ledger: made.ledger, pidFiles: [pidFile] });
  const run = async (args, options) => {
    const child = start(context, process.execPath, [script, ...args], options);
    const [greeting] = await once(child.stdout, 'data');
    return Object.assign(child, { identity: identify(child.pid), greeting: String(greeting) });
  };
  const restart = async (...args) => {
    const report = await services.restart(...args);
    for (const { identity } of report.started) context.onTestFinished(() => stopProcess(identity));
    return report;
  };
  return { ...made, script, pidFile, services, run, restart };
}
