import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { probe } from 'procguard';

const FINISHED = ['done', 'failed', 'stopped'];
// An id becomes an argument and a file name, so it may be neither an option nor a path.
const PLAIN_ID = /^\w[\w.-]*$/;

/**
 * How to get back to a stored conversation: attach to the background agent that is running it,
 * resume it from its transcript, or start fresh. `cli` is `[file, ...args]`. Resolves with the
 * `action` and its `args`, and a `warning` if the CLI could not say what is running.
 */
export async function chooseLaunch({ cli, conversationId, transcripts, timeout }) {
  if (!conversationId) return { action: 'fresh', args: [] };
  if (!isPlainId(conversationId)) {
    throw new TypeError(`Not a conversation id: ${JSON.stringify(conversationId)}`);
  }

  const [file, ...args] = cli;
  const agents = await probe(file, [...args, 'agents', '--json'], { parse: parseAgents, timeout });
  const running = agents.ok && agents.value.find((agent) => canAttach(agent, conversationId));
  if (running) return { action: 'attach', args: ['attach', running.id] };

  const fallback = existsSync(join(transcripts, `${conversationId}.jsonl`))
    ? { action: 'resume', args: ['--resume', conversationId] }
    : { action: 'fresh', args: [] };
  return agents.ok ? fallback : { ...fallback, warning: agents.reason };
}

function parseAgents(stdout) {
  const agents = JSON.parse(stdout.trim());
  if (!Array.isArray(agents)) throw new TypeError('expected an array of agents');
  return agents;
}

// A state that we do not know counts as live: resuming beside a live agent would fork the
// conversation, whereas attaching to a finished one merely fails.
function canAttach(agent, conversationId) {
  return (
    agent?.sessionId === conversationId &&
    agent.kind === 'background' &&
    !FINISHED.includes(agent.state) &&
    isPlainId(agent.id)
  );
}

function isPlainId(id) {
  return typeof id === 'string' && PLAIN_ID.test(id);
}
