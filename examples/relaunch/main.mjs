// Runs a command as a job that outlives this program. Kill this one at any time, and launch it again.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLedger } from 'procguard/ledger';

const [directory, file, ...args] = process.argv.slice(2);
if (!file) {
  console.error('Usage: node main.mjs <directory> <command> [argument...]');
  process.exit(2);
}

mkdirSync(directory, { recursive: true });
const ledger = openLedger({ dir: join(directory, 'ledger'), owner: 'relaunch' });
const cursorFile = join(directory, 'cursor');

const earlier = (await ledger.list()).find(({ name }) => name === 'task');
let job = await ledger.attach('task');
if (job) {
  console.error(earlier?.job.state === 'ended' ? 'Resuming: it ended meanwhile.' : 'Attaching.');
} else {
  console.error('Starting fresh.');
  rmSync(cursorFile, { force: true });
  // If no launch follows within the lease, the job is stopped, with all that it has started.
  job = await ledger.startJob('task', file, args, { lease: 5 * 60_000 });
}

let cursor = existsSync(cursorFile) ? Number(readFileSync(cursorFile, 'utf8')) : 0;
for await (const _ of job) await reportNews();

const { ok, reason, exitCode } = await job.result;
console.error(ok ? 'Done.' : reason);
process.exitCode = ok ? 0 : exitCode || 1;
// The result has been reported, so the next launch starts fresh.
await ledger.remove('task');

// The cursor is stored after the text is out: a kill in between repeats text, and loses none.
async function reportNews() {
  const news = job.read(cursor);
  if (news.missedBytes > 0) console.error(`${news.missedBytes} bytes are no longer kept.`);
  await new Promise((resolve) => process.stdout.write(news.text, resolve));
  cursor = news.cursor;
  writeFileSync(`${cursorFile}.new`, String(cursor));
  renameSync(`${cursorFile}.new`, cursorFile);
}
