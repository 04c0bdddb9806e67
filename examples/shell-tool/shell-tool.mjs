import { startJob } from 'procguard';

// After a command's exit, what it left gets this long to end, or to turn out a daemon.
const SETTLING = 1000;

/**
 * An agent's command tool. Every call returns within `patience`, with bounded output. What is still
 * running then is a background job, which ends with the agent. Daemons such as ssh-agent stay.
 *
 * Calls resolve with `{ id, state, text }`, where `text` is meant for the model.
 */
export class ShellTool {
  #patience;
  #options;
  #jobs = new Map();
  #lastId = 0;

  constructor({ patience = 10_000, maxOutput = 30_000, memoryBytes = 4 * 2 ** 30 } = {}) {
    this.#patience = patience;
    this.#options = {
      shell: true,
      maxOutput,
      resources: { memoryBytes },
    };
  }

  /** `options` may have `cwd`, a `signal` that cancels, and a `terminal` size. */
  execute(command, options) {
    const job = startJob(command, { ...this.#options, ...options, label: command });
    this.#jobs.set(++this.#lastId, { job, cursor: 0 });
    return this.#waitFor(this.#lastId, { exit: true, prompt: true });
  }

  read(id) {
    return this.#waitFor(id, { prompt: true, timeout: 0 });
  }

  async answer(id, line) {
    // Not awaited: a command that does not read must not hold up the agent.
    this.#find(id).job.write(`${line}\n`);
    return this.#waitFor(id, { exit: true, prompt: true });
  }

  waitForPort(id) {
    return this.#waitFor(id, { port: true, prompt: true });
  }

  async stop(id) {
    await this.#find(id).job.stop();
    return this.read(id);
  }

  stopAll() {
    return Promise.all([...this.#jobs.keys()].map((id) => this.stop(id)));
  }

  jobs() {
    return [...this.#jobs].map(([id, { job }]) => ({
      id,
      command: job.label,
      pids: job.tree().map(({ pid }) => pid),
    }));
  }

  async #waitFor(id, conditions) {
    const entry = this.#find(id);
    let wait = await entry.job.waitFor({ timeout: this.#patience, ...conditions });
    if (wait.met === 'exit') wait = await entry.job.waitFor({ timeout: SETTLING });
    if (wait.met === 'ended') this.#jobs.delete(id);
    const [state, note] = await describe(id, entry.job, wait);
    const { text, cursor, missedBytes } = entry.job.read(entry.cursor);
    entry.cursor = cursor;
    const lines = [
      missedBytes && `[${missedBytes} bytes left out]`,
      text.trimEnd(),
      note && `[${note}]`,
    ];
    return { id, state, text: lines.filter(Boolean).join('\n') };
  }

  #find(id) {
    if (!this.#jobs.has(id)) throw new RangeError(`There is no job ${id}`);
    return this.#jobs.get(id);
  }
}

async function describe(id, job, { met, port }) {
  if (met === 'prompt') return ['asking', `job ${id} is waiting for input`];
  if (met === 'port') return ['listening', `job ${id} is listening on port ${port}`];
  if (met === 'timeout') return ['running', `still running as job ${id}`];
  const { ok, reason } = await job.result;
  return [ok ? 'succeeded' : 'failed', reason];
}
