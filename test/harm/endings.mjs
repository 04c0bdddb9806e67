// The ways in which a program is asked to stop. Each starts the subject with the guard's `options`,
// ends it once it is ready, and resolves with the leader's `status` and the `report`, if it has them.
//   principal   It stands for a mechanism, which the others share with it.
//   unguarded   The program is not in a tree: it is found by its lineage when the stop begins.
//   forwards    The leader alone gets the signal, as under child_process. Its exit begins the stop.
//   groupOnly   What leaves the leader's process group is not in the tree.
import { spawn as plainSpawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { guard, identify, run, spawn, stopProcess, wrap } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { GuardedStdioTransport } from 'procguard/mcp';
import { packageRoot } from '../helpers/application.mjs';
import { ONCE_READY } from '../helpers/limits.mjs';

const CLI = join(packageRoot, 'dist/cli.js');
const HOST = `const [file, args, options] = JSON.parse(process.argv[2]);
  process.on('SIGUSR2', () => process.exit());
  require(process.argv[1]).spawn(file, args, options);`;
const BLOCKED_HOST = `const [file, args, options] = JSON.parse(process.argv[2]);
  require(process.argv[1]).runSync(file, args, options);`;
// Its own pipes would be Node's sockets, which nobody can hold open once it is dead.
const PRELOADED_HOST = `const [file, args, options] = JSON.parse(process.argv[2]);
  require(process.argv[1]).guardAll(options);
  require('node:child_process').spawn(file, args, { stdio: 'inherit' });`;

/** Starts a command through `child_process`. */
async function startPlain(subject, file = subject.file, args = subject.args) {
  const child = plainSpawn(file, args, { cwd: subject.cwd });
  const status = once(child, 'exit').then(([code, signal]) => ({ code, signal }));
  await subject.ready(child.pid);
  return { child, status };
}

/** Signals the command that `toCommand` puts around the subject. */
const signalling = (signal, toCommand) => async (subject, options) => {
  const { child, status } = await startPlain(subject, ...toCommand(subject, options));
  child.kill(signal);
  const own = await status;
  return signal === 'SIGTERM' ? { status: own } : {};
};

function wrapped({ file, args }, options) {
  const wrapper = wrap(file, args, options);
  return [wrapper.command, wrapper.args];
}

function commandLine({ file, args }, options) {
  return [process.execPath, [CLI, 'run', ...toFlags(options), '--', file, ...args]];
}

function hosted(source) {
  return ({ file, args }, options) => [
    process.execPath,
    ['-e', source, packageRoot, JSON.stringify([file, args, options])],
  ];
}

const ofSpawn = (end, settings) => async (subject, options) => {
  const controller = new AbortController();
  const { file, args, cwd } = subject;
  const child = spawn(file, args, { ...options, ...settings, cwd, signal: controller.signal });
  child.on('error', () => {});
  await subject.ready(child.pid);
  end(child, controller);
  return { status: await child.exited, report: await child.ended };
};

const ofUnguarded = (stop) => async (subject, options) => {
  const { child, status } = await startPlain(subject);
  const report = await stop(child, options, subject);
  return { status: await status, report };
};

function toOutcome({ exitCode: code, signal, cleanup: report }) {
  return { status: { code, signal }, report };
}

async function abortRun(subject, options) {
  const controller = new AbortController();
  const { file, args, cwd } = subject;
  const running = run(file, args, { ...options, cwd, signal: controller.signal });
  await subject.ready((await running.started).identity.pid);
  controller.abort();
  return toOutcome(await running);
}

async function timeOut(subject, options) {
  const { file, args, cwd } = subject;
  const running = run(file, args, { ...options, cwd, timeout: ONCE_READY });
  await subject.ready((await running.started).identity.pid);
  return toOutcome(await running);
}

function stopAtExit(child) {
  child.once('exit', () => child.stop());
  process.kill(child.pid, 'SIGTERM');
}

async function leaveOver(subject, options) {
  const args = ['-c', '"$@" & read -r _', 'sh', subject.file, ...subject.args];
  const child = spawn('sh', args, { ...options, cwd: subject.cwd, leftovers: 'stop' });
  await subject.ready(child.pid);
  child.stdin.end();
  return { report: await child.ended };
}

// The transport closes stdin, and gives the server a grace period to take that hint. This one does.
async function closeTransport(subject, options) {
  const args = ['-c', '"$@" >&2 & read -r _', 'sh', subject.file, ...subject.args];
  const server = { ...options, command: 'sh', args, cwd: subject.cwd, stderr: 'pipe' };
  const transport = new GuardedStdioTransport(server);
  await transport.start();
  await subject.ready(transport.pid);
  await transport.close();
  return { report: await transport.child.ended };
}

async function stopRecord(child, options, { scratch }) {
  const ledger = openLedger({ dir: join(scratch, 'ledger'), owner: 'harm' });
  await ledger.record('subject', identify(child.pid));
  return ledger.stop('subject', options);
}

function toFlags({ gracePeriod, stopOrder, spare }) {
  return [
    `--grace=${gracePeriod}ms`,
    ...(stopOrder ? [`--stop-order=${stopOrder}`] : []),
    ...(spare?.shared === false ? ['--no-spare-shared'] : []),
    ...(spare?.daemons ? ['--spare-daemons'] : []),
    ...(spare?.programs ?? []).map((name) => `--spare=${name}`),
  ];
}

async function stopByCommand({ pid }, options) {
  const args = [CLI, 'stop', String(pid), '--tree', '--json', ...toFlags(options)];
  await run(process.execPath, args, { check: true });
}

/** The control. */
export const underChildProcess = signalling('SIGTERM', () => []);

export const endings = [
  { name: 'stop', principal: true, end: ofSpawn((child) => child.stop()) },
  { name: 'kill', end: ofSpawn((child) => child.kill()) },
  { name: 'disposal', end: ofSpawn((child) => child[Symbol.dispose]()) },
  { name: 'a stop at its exit', principal: true, forwards: true, end: ofSpawn(stopAtExit) },
  { name: 'the abort of spawn', end: ofSpawn((_, controller) => controller.abort()) },
  { name: 'the abort of run', end: abortRun },
  { name: 'the timeout of run', end: timeOut },
  { name: 'the exit of its parent', end: leaveOver },
  { name: 'the close of an MCP transport', end: closeTransport },
  {
    name: 'the stop of a group',
    groupOnly: true,
    end: ofSpawn((child) => child.stop(), { containment: 'group' }),
  },
  { name: 'SIGKILL of the host', principal: true, end: signalling('SIGKILL', hosted(HOST)) },
  { name: 'the exit of the host', end: signalling('SIGUSR2', hosted(HOST)) },
  { name: 'SIGKILL of a host in runSync', end: signalling('SIGKILL', hosted(BLOCKED_HOST)) },
  { name: 'SIGKILL of a host under guardAll', end: signalling('SIGKILL', hosted(PRELOADED_HOST)) },
  { name: 'SIGTERM to wrap', principal: true, forwards: true, end: signalling('SIGTERM', wrapped) },
  { name: 'SIGKILL of wrap', end: signalling('SIGKILL', wrapped) },
  { name: 'SIGTERM to procguard run', forwards: true, end: signalling('SIGTERM', commandLine) },
  { name: 'SIGKILL of procguard run', end: signalling('SIGKILL', commandLine) },
  {
    name: 'the stop of guard()',
    unguarded: true,
    end: ofUnguarded((child, options) => guard(child, options).stop()),
  },
  {
    name: 'stopProcess',
    unguarded: true,
    end: ofUnguarded(({ pid }, options) => stopProcess(identify(pid), { ...options, tree: true })),
  },
  { name: 'ledger.stop', unguarded: true, principal: true, end: ofUnguarded(stopRecord) },
  { name: 'procguard stop', unguarded: true, end: ofUnguarded(stopByCommand) },
];
