import { run } from 'procguard';

/**
 * An agent's command tool. Every call returns, with bounded output. What a command leaves running
 * (`npm run dev &`) becomes a job, which can be listed and stopped and which ends with the agent.
 */
export class ShellTool {
  #limits;
  #jobs = new Map();
  #lastJobId = 0;

  constructor({ timeout = 120_000, maxOutput = 30_000 } = {}) {
    this.#limits = { timeout, maxOutput };
  }

  /** Resolves with `{ ok, text, job }`, where `text` is meant for the model. */
  async execute(command, options = {}) {
    const result = await run(command, [], {
      shell: true,
      cwd: options.cwd,
      signal: options.signal,
      timeout: options.timeout ?? this.#limits.timeout,
      maxOutput: this.#limits.maxOutput,
      mergeOutput: true,
      leftovers: 'keep',
    });
    const job = result.guard?.tree().length ? this.#addJob(command, result.guard) : undefined;
    const lines = [result.stdout.trimEnd()];
    if (result.droppedBytes > 0)
      lines.push(`[${result.droppedBytes} bytes left out of the middle]`);
    if (!result.ok) lines.push(`[${result.reason}]`);
    if (job) lines.push(`[still running as job ${job}]`);
    return { ok: result.ok, text: lines.filter(Boolean).join('\n'), job };
  }

  jobs() {
    return [...this.#jobs].map(([id, { command, guard }]) => ({
      id,
      command,
      processes: guard.tree().map(({ pid, name }) => ({ pid, name })),
    }));
  }

  /** Resolves with a `StopReport` once the job's processes are gone. */
  async stop(id) {
    const job = this.#jobs.get(id);
    if (!job) throw new RangeError(`There is no job ${id}`);
    return job.guard.stop();
  }

  async stopAll() {
    await Promise.all([...this.#jobs.keys()].map((id) => this.stop(id)));
  }

  #addJob(command, guard) {
    const id = ++this.#lastJobId;
    this.#jobs.set(id, { command, guard });
    guard.ended.then(() => this.#jobs.delete(id));
    return id;
  }
}
