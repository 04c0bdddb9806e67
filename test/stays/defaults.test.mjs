// The reference's table of defaults is what each face does with no options.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'procguard';
import { describe, expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { childrenOf } from '../gauntlet/inspect.mjs';
import { startScenario } from '../gauntlet/scenario.mjs';
import { isAlive, untilGone } from '../helpers/processes.mjs';
import { onLinux } from '../identity/scenario.mjs';
import { LEAVES, placeFor } from './fixtures.mjs';

const SCRIPT = `exec </dev/null >/dev/null 2>&1; trap '' HUP
  cut -d' ' -f6 /proc/$$/stat >session
  ${LEAVES.job}\n${LEAVES.daemon}\n${LEAVES.shared}`;

/** Runs the script through one face, and reports when that says it is over. */
async function runThrough({ procguard, require, once, report, stay, face, cwd, cli }) {
  stay();
  process.chdir(cwd);
  const node = require('node:child_process');
  const command = ['sh', ['script']];
  const closed = (child) => once(child, 'close');
  const plain = (file, args) => closed(node.spawn(file, args));
  const faces = {
    fork: () => procguard.fork('script', [], { execPath: 'sh', execArgv: [], silent: true }).exited,
    spawn: () => closed(procguard.spawn(...command)),
    exec: () => closed(procguard.exec('. ./script')),
    execFile: () => closed(procguard.execFile(...command)),
    execSync: () => procguard.execSync('. ./script'),
    probe: () => procguard.probe(...command, { parse: String, timeout: 60_000 }),
    startJob: () => procguard.startJob(...command).exited,
    'procguard/pty': () => new Promise(require('procguard/pty').spawn(...command).onExit),
    'procguard/register': () => require('procguard/register') && plain(...command),
    guardAll: () => procguard.guardAll() && plain(...command),
    wrap: () => plain(...Object.values(procguard.wrap(...command))),
    'procguard run': () => plain(process.execPath, [cli, 'run', 'sh', 'script']),
    async 'procguard/mcp'() {
      const { GuardedStdioTransport } = require('procguard/mcp');
      const transport = new GuardedStdioTransport({ command: 'sh', args: ['-c', 'sh script'] });
      await transport.start();
      await transport.child.ended;
    },
  };
  await (faces[face] ?? (() => procguard[face](...command)))();
  report({ isOver: true });
}

function documented() {
  const reference = readFileSync(join(root, 'docs/api.md'), 'utf8');
  const rows = reference
    .split('## Defaults')[1]
    .split('\n## ')[0]
    .match(/^\| `.*/gm);
  return rows.flatMap((row) => {
    const [faces, ...defaults] = row
      .replace(/[`]/g, '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
    return faces.split(', ').map((face) => [face, defaults]);
  });
}

onLinux('with no options', () => {
  describe.concurrent('the reference is right about', () => {
    test.for(documented())('%s', async ([face, defaults], context) => {
      const { cwd, pidOf } = placeFor(context);
      writeFileSync(join(cwd, 'script'), SCRIPT);
      const host = startScenario(
        context,
        { face, cwd, cli: join(root, 'dist/cli.js') },
        runThrough,
      );
      await host.next('isOver');
      const pids = ['job', 'daemon', 'shared'].map(pidOf);
      // This takes as long as a face that stops leftovers would wait for them.
      await run('sleep 600 &', { shell: true });
      const [job, daemon] = pids.map(isAlive);
      const keepers = childrenOf(host.pid);
      host.kill('SIGKILL');
      await untilGone(host.pid, ...keepers, pids[0], pids[1]);
      const session = Number(readFileSync(join(cwd, 'session'), 'utf8'));
      expect([
        job ? "'keep'" : daemon ? "'keep-daemons'" : "'stop'",
        isAlive(pids[2]) ? 'Shared programs' : 'Nobody',
        session === host.pid ? "The host's" : 'Its own',
      ]).toEqual(defaults);
    });
  });
});
