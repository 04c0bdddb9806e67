// The host of ../isolated-host.mjs. It answers on descriptor 3, since a scenario may close 0 to 2.
import * as childProcess from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { runInThisContext } from 'node:vm';
import * as procguard from 'procguard';
import { until } from '../../helpers/processes.mjs';
import { commandsFor } from './commands.mjs';
import * as shortages from './shortages.mjs';

const { source, input, directory } = JSON.parse(process.argv[2]);
const warnings = [];
process.on('warning', ({ code }) => warnings.push(code));

/** Zombies included. */
function otherProcesses() {
  const pids = fs.readdirSync(join(directory, 'proc')).map(Number);
  return pids.filter((pid) => pid > 1 && pid !== process.pid && pid !== process.ppid);
}

function endHost(how) {
  if (how === 'exit') process.exit(3);
  process.kill(process.pid, how);
  return new Promise((resolve) => setTimeout(resolve, 30_000));
}

const tools = {
  endHost,
  procguard,
  childProcess,
  fs,
  once,
  until,
  directory,
  otherProcesses,
  ...shortages,
};
const result = await runInThisContext(`(${source})`)({ ...tools, ...commandsFor(input), ...input });
await until(() => otherProcesses().length === 0, 'the host is alone', 20_000).catch(() => {});
fs.writeSync(3, `${JSON.stringify({ outcome: { result, warnings, left: otherProcesses() } })}\n`);
