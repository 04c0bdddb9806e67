#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { printable } from '../errors/index.js';
import { LEFTOVERS } from '../request/index.js';
import { STOP_ORDERS } from '../signal/index.js';
import { attach } from './attach.js';
import { doctor } from './doctor.js';
import { listRecords, pruneRecords, stopRecords } from './ledger.js';
import { logs } from './logs.js';
import { complainOf, type Outcome, present, write } from './output.js';
import { ports } from './ports.js';
import { runCommand } from './run.js';
import { OWN_FAILURE } from './run-in-node.js';
import { stop } from './stop.js';
import { freePort, type PortFlags, parseAddress } from './stop-port.js';
import { tree } from './tree.js';
import {
  addProgram,
  parseCount,
  parseDuration,
  parsePid,
  parsePort,
  parsePositiveDuration,
  parseSize,
} from './values.js';

const USAGE_ERROR = 2;

const grace = () =>
  new Option(
    '--grace <duration>',
    'time between SIGTERM and SIGKILL (default: 2s, more during disk writes)',
  ).argParser(parseDuration);
const stopOrder = () =>
  new Option('--stop-order <order>', 'who gets SIGTERM when (default: parents-first)').choices(
    STOP_ORDERS,
  );
const dryRun = () => new Option('--dry-run', 'say what would be done, and do nothing');
const exitOnMisuse = (status: number) => (error: { exitCode: number }) => {
  process.exitCode = error.exitCode === 0 ? 0 : status;
  throw error;
};

const program = new Command('procguard')
  .description('Run, inspect and stop process trees, without hitting the wrong process.')
  .version(JSON.parse(readFileSync(join(__dirname, '..', 'package.json'), 'utf8')).version)
  .option('--json', 'print the result as JSON')
  .enablePositionalOptions()
  .exitOverride(exitOnMisuse(USAGE_ERROR))
  .configureOutput({
    writeOut: write,
    outputError: (text, show) => show(text.split('\n').map(printable).join('\n')),
  });

/** Adds a command that has a result to print. */
function reporting<Args extends unknown[]>(
  parent: Command,
  name: string,
  description: string,
  action: (...args: Args) => Promise<Outcome>,
): Command {
  const command = parent.command(name).description(description);
  return command.option('--json', 'print the result as JSON').action(async (...args) => {
    present(await action(...(args as Args)), Boolean(command.optsWithGlobals().json));
  });
}

function onLedger(command: Command): Command {
  return command
    .addOption(new Option('--app <name>', 'the application whose ledger it is').conflicts('dir'))
    .option('--dir <path>', 'the directory of the ledger')
    .option('--owner <owner>', 'whose records (default: the current directory)')
    .hook('preAction', () => {
      const { app, dir } = command.opts();
      if ((app ?? dir) === undefined) command.error('error: give --app <name> or --dir <path>');
    });
}

program
  .command('run')
  .description('run a command whose whole tree ends when this process or its parent does')
  .usage('[options] -- <command> [args...]')
  .argument('<command...>')
  .option('--timeout <duration>', 'stop it after this long, and exit with 124', parseDuration)
  .addOption(grace())
  .addOption(stopOrder())
  .addOption(
    new Option(
      '--leftovers <policy>',
      'what becomes of processes that outlive it (default: stop)',
    ).choices(LEFTOVERS),
  )
  .option('--no-spare-shared', 'also end shared programs, such as ssh-agent and a tmux server')
  .option('--spare-daemons', 'let every daemon stay when the tree ends')
  .option('--spare <name>', 'let this program stay when the tree ends (repeatable)', addProgram)
  .option('--max-memory <size>', 'kill the tree if it holds more, such as 2GiB', parseSize)
  .option('--max-processes <count>', 'kill the tree if more are alive at once', parseCount)
  .option(
    '--max-cpu <duration>',
    'kill the tree once it has used this much CPU time',
    parsePositiveDuration,
  )
  .option('--quiet', 'do not report a timeout, a cap or stopped leftovers on stderr')
  .passThroughOptions()
  .exitOverride(exitOnMisuse(OWN_FAILURE))
  .action(runCommand);

reporting(
  program,
  'tree',
  'draw a process and its descendants, with their memory and ports',
  tree,
).argument('<pid>', 'the root of the tree', parsePid);

reporting(program, 'ports', 'list the ports that are listened on, and by whom', ports).argument(
  '[pid]',
  'only those of this process and its descendants',
  parsePid,
);

reporting(
  program,
  'stop',
  'stop a process, and wait until it is gone',
  (pid: number | undefined, flags: PortFlags) =>
    pid === undefined ? freePort(flags) : stop(pid, flags),
)
  .argument('[pid]', 'the process to stop', parsePid)
  .option('--port <port>', 'stop the TCP server on it, and wait until it is free', parsePort)
  .option('--udp', 'with --port: UDP instead of TCP')
  .option('--address <ip>', 'with --port: only on this address', parseAddress)
  .option('--all', 'with --port: even if unrelated processes hold it')
  .option('--tree', 'stop its descendants too')
  .addOption(grace())
  .addOption(stopOrder())
  .addOption(dryRun())
  .hook('preAction', (command) => {
    const { port, udp, address, all } = command.opts();
    const hasPort = port !== undefined;
    if (!hasPort && (udp || address || all))
      command.error('error: --udp, --address and --all need --port');
    if (command.args.length !== (hasPort ? 0 : 1))
      command.error('error: give either a pid or --port');
  });

const ledger = program
  .command('ledger')
  .description('list, watch, stop or prune recorded processes and jobs');
onLedger(reporting(ledger, 'list', 'list the records', listRecords)).option(
  '--all-owners',
  'those of every owner',
);
onLedger(ledger.command('logs'))
  .description("print a job's output, or the log of a recorded process")
  .argument('<name>', 'the job or record')
  .option('-f, --follow', 'go on until it ends')
  .action(logs);
onLedger(ledger.command('attach'))
  .description('put this terminal on a job, until it ends or Ctrl-] detaches')
  .argument('<name>', 'the job')
  .action(attach);
onLedger(
  reporting(ledger, 'stop', "stop one recorded process or job, or all of an owner's", stopRecords),
)
  .argument('[name]', 'the record')
  .addOption(grace())
  .addOption(stopOrder())
  .addOption(dryRun());
onLedger(
  reporting(ledger, 'prune', 'drop dead records and old jobs, and stop orphans', pruneRecords),
).addOption(dryRun());

reporting(program, 'doctor', 'say what is guaranteed here, and test it', doctor);

program.parseAsync().catch((error) => {
  // Commander has already explained its own errors.
  if (process.exitCode !== undefined) return;
  complainOf(error);
  process.exitCode = 1;
});
