// A prompt for trying the tool by hand: node examples/shell-tool/main.mjs
import { createInterface } from 'node:readline';
import { ShellTool } from './shell-tool.mjs';

const tool = new ShellTool();
const input = createInterface({ input: process.stdin, output: process.stdout });
const lines = input[Symbol.asyncIterator]();
let cancellation;
input.on('SIGINT', () => cancellation?.abort());

console.log('Type a command, "jobs" or "stop <job>". Ctrl-C cancels a command, Ctrl-D quits.');
for await (const line of lines) {
  if (line.trim() !== '') console.log(await answer(line.trim()).catch((error) => error.message));
}
await tool.stopAll();

async function answer(line) {
  if (line === 'jobs') return tool.jobs().map(describeJob).join('\n') || 'no jobs';
  const [, job] = line.match(/^stop (\d+)$/) ?? [];
  if (job) {
    const { stopped, survivors } = await tool.stop(Number(job));
    return `${stopped.length} stopped, ${survivors.length} left`;
  }
  cancellation = new AbortController();
  const { text } = await tool.execute(line, { signal: cancellation.signal });
  return text;
}

function describeJob({ id, command, processes }) {
  return `${id}: ${command} (pid ${processes.map(({ pid }) => pid).join(', ')})`;
}
