// Reopens the conversation whose id is stored in <directory>/conversation, on this terminal.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'procguard';
import { chooseLaunch } from './choose-launch.mjs';

const [directory, ...cli] = process.argv.slice(2);
if (cli.length === 0) {
  console.error('Usage: node main.mjs <directory> <cli> [argument...]');
  process.exit(2);
}

const stored = join(directory, 'conversation');
const conversationId = existsSync(stored) ? readFileSync(stored, 'utf8').trim() : undefined;
const launch = await chooseLaunch({ cli, conversationId, transcripts: directory });
if (launch.warning) console.error(`Cannot tell which agents are running: ${launch.warning}`);

// Ctrl-C reaches both processes, and is the CLI's to interpret.
process.on('SIGINT', () => {});
const result = await run(cli[0], [...cli.slice(1), ...launch.args], { stdio: 'inherit' });
if (result.exitCode === null) console.error(result.reason);
process.exitCode = result.exitCode ?? 1;
