// The application that the recipes build. It uses the entry points, and leaves an orphan running.
import { once } from 'node:events';
import { reaper, run, spawn, startJob } from 'procguard';
import { openLedger } from 'procguard/ledger';
import { GuardedStdioTransport } from 'procguard/mcp';
import * as pty from 'procguard/pty';
import treeKill from 'procguard/tree-kill';

async function main() {
  const child = spawn('sh', ['-c', 'sleep 600 & echo $!']);
  const orphan = Number(String(await once(child.stdout, 'data')));
  const transport = new GuardedStdioTransport({ command: 'cat' });
  await transport.start();
  const report = {
    containment: child.containment,
    guards: reaper.list().length,
    output: (await run('sh', ['-c', 'echo "setting=$PROCGUARD_BINARIES"'])).stdout,
    job: await onScreen('job'),
    others: [typeof openLedger, typeof treeKill, typeof pty.spawn],
    pids: [orphan, transport.pid],
  };
  console.log(JSON.stringify(report));
}

async function onScreen(word) {
  const job = startJob('echo', [word], { terminal: { columns: 80, rows: 24 }, plain: true });
  const { stdout } = await job.result;
  return stdout === `${(await job.screen()).lines[0]}\n` && stdout;
}

main();
