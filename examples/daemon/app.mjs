// A tool that keeps a daemon running between invocations.
//   node app.mjs start | status | restart | stop
import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { defineServices, openLedger } from 'procguard/ledger';

const VERSION = '1.0.0';

const script = fileURLToPath(import.meta.url);
const ledger = openLedger({ app: 'procguard-example', owner: script });
const services = defineServices({
  script,
  ledger,
  kinds: { daemon: { args: ['serve'], restartable: true } },
});

const id = createHash('sha256').update(script).digest('hex').slice(0, 8);
const address = process.platform === 'win32' ? `\\\\.\\pipe\\example-${id}` : join(ledger.dir, id);

const health = async () => JSON.parse(await text(connect(address)));
// An answer from some other copy would prove nothing about the one that is starting.
const ready = async ({ identity }) => (await health()).pid === identity.pid;

const commands = {
  serve() {
    if (process.platform !== 'win32') rmSync(address, { force: true });
    const answer = JSON.stringify({ pid: process.pid, version: VERSION });
    createServer((socket) => socket.on('error', () => {}).end(answer)).listen(address);
  },

  async start() {
    const launch = { file: process.execPath, args: [script, 'serve'], ready };
    const { action, record } = await ledger.ensure('daemon', launch);
    const verb = action === 'started' ? 'Started' : 'Already running';
    return `${verb}: daemon (PID ${record.identity.pid}).`;
  },

  async status() {
    const running = (await ledger.list()).find(({ status }) => status === 'same');
    if (!running) return 'Not running.';
    const { version } = await health();
    const advice = version === VERSION ? '' : ` Restart it to get ${VERSION}.`;
    return `Running: daemon (PID ${running.identity.pid}), version ${version}.${advice}`;
  },

  async restart() {
    const sweep = await services.stop({ kinds: 'restartable' });
    // The daemon keeps its environment where that can be read. Elsewhere it gets ours, as at a start.
    const env = sweep.stopped.some(({ needsEnv }) => needsEnv) ? process.env : undefined;
    const { summary, failures } = await services.restart(sweep, { env, ready });
    if (sweep.survivors.length + failures.length > 0) process.exitCode = 1;
    return [sweep.summary, summary].filter(Boolean).join('\n');
  },

  async stop() {
    const { summary, survivors } = await services.stop();
    if (survivors.length > 0) process.exitCode = 1;
    return summary;
  },
};

if (Object.hasOwn(commands, process.argv[2])) {
  const message = await commands[process.argv[2]]();
  if (message) console.log(message);
} else {
  console.error('Usage: node app.mjs start | status | restart | stop');
  process.exitCode = 2;
}
