// The three ways to guard a command that somebody else talks to, behind one interface.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { wrap } from 'procguard';
import { GuardedStdioTransport } from 'procguard/mcp';
import { CLI } from '../cli/helpers.mjs';
import { until, untilGone } from '../helpers/processes.mjs';

const SAY = `say() { printf '{"jsonrpc":"2.0","method":"%s","params":[%s]}\\n' "$1" "$2"; };`;

/** A command for bash, in which `say METHOD PARAMETERS` prints a notification. */
export const script = (code, ...args) => ['bash', '-c', SAY + code, 'bash', ...args];

/**
 * Each takes `(context, [file, ...args], guardOptions)`. The command prints JSON-RPC notifications,
 * which collect in `heard`. `ended` resolves with all that was said about the end.
 */
export const launchers = {
  wrap(context, [file, ...words], options) {
    const { command, args } = wrap(file, words, options);
    return asProcess(context, command, args);
  },
  'procguard run': (context, command, options) =>
    asProcess(context, process.execPath, [CLI, 'run', ...toFlags(options), '--', ...command]),
  'the MCP transport': asServer,
};

function toFlags({ gracePeriod, stopOrder, leftovers, spare, resources }) {
  return [
    ['--grace', gracePeriod && `${gracePeriod}ms`],
    ['--stop-order', stopOrder],
    ['--leftovers', leftovers],
    ...(spare?.programs ?? []).map((name) => ['--spare', name]),
    ...(spare?.shared === false ? [['--no-spare-shared']] : []),
    ...(spare?.daemons ? [['--spare-daemons']] : []),
    ['--max-memory', resources?.memoryBytes && `${resources.memoryBytes}B`],
    ['--max-processes', resources?.processes],
    ['--max-cpu', resources?.cpuMs && `${resources.cpuMs}ms`],
  ]
    .filter((flag) => flag.at(-1) !== undefined)
    .flat()
    .map(String);
}

function listening(heard, rest) {
  const hear = async (wanted) =>
    (await until(() => heard.find(({ method }) => method === wanted))).params;
  return { heard, hear, methods: () => heard.map(({ method }) => method), ...rest };
}

function asProcess(context, file, args) {
  const child = spawn(file, args);
  context.onTestFinished(() => {
    child.kill('SIGKILL');
    return untilGone(child.pid);
  });
  const heard = [];
  let partial = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = (partial + chunk).split('\n');
    partial = lines.pop();
    heard.push(...lines.map((line) => JSON.parse(line)));
  });
  return listening(heard, {
    pid: child.pid,
    stop: () => child.kill(),
    ended: Promise.all([text(child.stderr), once(child, 'close')]).then(([said]) => said),
  });
}

function asServer(context, [command, ...args], options) {
  const transport = new GuardedStdioTransport({ command, args, ...options });
  context.onTestFinished(() => transport.child.stop({ gracePeriod: 0 }));
  const [heard, errors] = [[], []];
  transport.onmessage = (message) => heard.push(message);
  transport.onerror = ({ message }) => errors.push(message);
  const ended = new Promise((resolve) => {
    transport.onclose = () => resolve(errors.join('\n'));
  });
  void transport.start();
  return listening(heard, {
    // Alone, close() would first wait a whole grace period for a server that ignores its input.
    stop: () => Promise.all([transport.close(), transport.child.stop()]),
    ended,
  });
}
