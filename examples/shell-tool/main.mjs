// A prompt for trying the tool by hand: node examples/shell-tool/main.mjs
import { createInterface } from 'node:readline';
import { ShellTool } from './shell-tool.mjs';

const tool = new ShellTool({ patience: 5000, askUser });
const input = createInterface({ input: process.stdin, output: process.stdout });
const lines = input[Symbol.asyncIterator]();
let cancellation;
input.on('SIGINT', () => cancellation?.abort());

console.log('Type a command, "jobs", or "read", "wait", "answer" or "stop" with a job\'s number.');
console.log('Ctrl-C cancels a command, and Ctrl-D quits.');
for await (const line of lines) {
  if (line.trim() !== '') console.log(await reply(line.trim()).catch((error) => error.message));
  cancellation = undefined;
}
await tool.stopAll();

async function reply(line) {
  if (line === 'jobs') return tool.jobs().map(describeJob).join('\n') || 'no jobs';
  const [, verb, id, rest] = line.match(/^(read|wait|answer|stop) (\d+) ?(.*)$/) ?? [];
  if (verb) return (await tool[verb](Number(id), rest)).text;
  cancellation = new AbortController();
  return (await tool.execute(line, { signal: cancellation.signal })).text;
}

// An application would open a dialog that hides what is typed.
async function askUser(question) {
  console.log(`For you, not for the model: ${question}`);
  return (await lines.next()).value;
}

function describeJob({ id, command, pids }) {
  return `${id}: ${command} (pid ${pids.join(', ')})`;
}
