import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startJob } from 'procguard';

// The command is an argument, so it needs no quoting. As the shell exits, it saves its variables.
const SHELL = `__saved=$1 __command=$2; shift 2
  trap 'command -p env -0 >"$__saved"' EXIT; eval "$__command"`;
// A pager would wait for a key, and an editor for a person.
const UNATTENDED = {
  ...Object.fromEntries(['', 'GIT_', 'GH_', 'MAN', 'AWS_'].map((of) => [`${of}PAGER`, 'cat'])),
  GIT_EDITOR: 'true',
  TERM: 'xterm-256color',
};
// After a command's exit, what it left gets this long to end.
const SETTLING = 1000;

/**
 * An agent's command tool. Every call returns within `patience`, with bounded, plain text. What is
 * still running then is a background job, which ends with the agent. The directory and the exported
 * variables of one command carry over to the next.
 *
 * Calls resolve with `{ id, state, text }`, where `text` is meant for the model. A password is asked
 * of `askUser(question)`, and the model neither sees nor types it.
 */
export class ShellTool {
  #settings;
  #env = { ...process.env, ...UNATTENDED, PWD: process.cwd() };
  #jobs = new Map();
  #lastId = 0;

  constructor(settings) {
    const limits = {
      patience: 10_000,
      timeout: 1_800_000,
      maxLength: 30_000,
      memoryBytes: 2 ** 32,
    };
    this.#settings = { ...limits, askUser: () => undefined, ...settings };
  }

  /** `signal` cancels the command. */
  execute(command, { cwd = this.#env.PWD, signal } = {}) {
    const { timeout, memoryBytes } = this.#settings;
    const folder = mkdtempSync(join(tmpdir(), 'shell-tool-'));
    const job = startJob('bash', ['-c', SHELL, 'bash', join(folder, 'env'), command], {
      cwd,
      signal,
      timeout,
      env: this.#env,
      label: command,
      terminal: { columns: 200, rows: 50 },
      resources: { memoryBytes },
    });
    const id = ++this.#lastId;
    this.#jobs.set(id, { job, cursor: 0, isServing: false });
    job.exited.then(() => this.#carryOver(id, folder));
    return this.#report(id, { exit: true });
  }

  read(id) {
    return this.#report(id, { timeout: 0 });
  }

  /** Waits for a background job to end, ask or serve. */
  wait(id) {
    return this.#report(id, {});
  }

  async answer(id, line) {
    const { job } = this.#find(id);
    const { prompt } = await job.waitFor({ prompt: true, timeout: 0 });
    // Not awaited: a command that does not read must not hold up the agent.
    if (!prompt?.secret) job.write(`${line}\r`);
    return this.#report(id, { exit: true });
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

  // A command that finishes in the background must not undo what later ones did.
  #carryOver(id, folder) {
    const saved = readFileSync(join(folder, 'env'), { encoding: 'utf8', flag: 'a+' });
    rmSync(folder, { recursive: true });
    if (id !== this.#lastId || saved === '') return;
    const pairs = [...saved.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map((match) => match.slice(1));
    this.#env = { ...Object.fromEntries(pairs), SHLVL: process.env.SHLVL };
  }

  async #report(id, conditions) {
    const entry = this.#find(id);
    const { job } = entry;
    const wait = await this.#settle(entry, conditions);
    if (wait.met === 'ended') this.#jobs.delete(id);
    if (wait.met === 'url') {
      // A server is meant to run on.
      job.setTimeout(undefined);
      entry.isServing = true;
    }
    const { maxLength } = this.#settings;
    const { text, cursor, missedBytes } = job.read(entry.cursor, { plain: true, maxLength });
    entry.cursor = cursor;
    const screen = wait.met === 'prompt' ? await job.screen() : undefined;
    const [state, note] = await describe(id, job, wait);
    const lines = [
      missedBytes && `[${missedBytes} bytes left out]`,
      (screen?.alternate ? screen.lines.join('\n') : text).trimEnd(),
      note && `[${note}]`,
    ];
    return { id, state, text: lines.filter(Boolean).join('\n') };
  }

  async #settle(entry, conditions) {
    const { job, isServing } = entry;
    const always = { prompt: true, timeout: this.#settings.patience };
    if (!isServing) always.url = true;
    let wait = await job.waitFor({ ...always, ...conditions });
    if (wait.met === 'exit') wait = await job.waitFor({ ...always, timeout: SETTLING });
    if (!wait.prompt?.secret) return wait;
    const { lines, cursor } = await job.screen();
    const secret = await this.#settings.askUser(`${wait.prompt.name}: ${lines[cursor.row]}`);
    if (secret === undefined) await job.stop();
    else job.write(`${secret}\r`);
    return this.#settle(entry, { exit: true });
  }

  #find(id) {
    if (!this.#jobs.has(id)) throw new RangeError(`There is no job ${id}`);
    return this.#jobs.get(id);
  }
}

async function describe(id, job, { met, url }) {
  if (met === 'prompt') return ['asking', `job ${id} is waiting for input`];
  if (met === 'url') return ['serving', `job ${id} is serving ${url}`];
  if (met === 'timeout') return ['running', `still running as job ${id}`];
  const { ok, reason } = await job.result;
  return [ok ? 'succeeded' : 'failed', reason];
}
