// A program in a directory of its own, which is how its processes are told apart without procguard.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { descendantsSync } from 'procguard';
import { startTimeOf, stateOf } from '../gauntlet/inspect.mjs';
import { until } from '../helpers/processes.mjs';
import { need, needProgram } from '../helpers/requirements.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

/** Undefined if the process is gone, or hides. */
function unlessGone(action) {
  try {
    return action();
  } catch (error) {
    if (!['ENOENT', 'ESRCH', 'EACCES'].includes(error.code)) throw error;
  }
}

const isBusy = (pid) => unlessGone(() => 'RD'.includes(stateOf(pid))) ?? true;

export class Subject {
  #program;
  #started = [];

  constructor(context, program) {
    need(context, process.platform === 'linux', 'it is judged through /proc');
    needProgram(context, ...[program.needs ?? []].flat());
    this.#program = program;
    [this.file, this.args] = program.command;
    this.scratch = scratchDirectory(context);
    this.cwd = join(this.scratch, 'run');
    this.#furnish();
    context.onTestFinished(() => this.#kill());
  }

  #kill() {
    for (const { pid, startTime } of this.#started) {
      unlessGone(() => startTimeOf(pid) === startTime && process.kill(pid, 'SIGKILL'));
    }
    this.#program.tidy?.(this.cwd);
  }

  #furnish() {
    const { files = {}, prepare } = this.#program;
    mkdirSync(this.cwd, { mode: 0o700 });
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(this.cwd, name), text, { mode: 0o755 });
    }
    prepare?.(this.cwd);
  }

  /** The text of one of its files, or undefined if there is none. */
  read = (name) => {
    try {
      return readFileSync(join(this.cwd, name), 'utf8');
    } catch (error) {
      if (error.code !== 'ENOENT') throw error;
    }
  };

  isReady() {
    const { isReady = (read) => read('ready') !== undefined, removes } = this.#program;
    if (!isReady(this.read) || (removes && this.read(removes) === undefined)) return false;
    // The other stages of a pipeline may still be taking their places.
    return !this.inhabitants().some(isBusy);
  }

  async ready(root) {
    this.own(root);
    await until(() => this.isReady(), 'the program is ready').finally(() => this.own(root));
  }

  /** These, and what runs below them now, are killed when the test ends. */
  own(...roots) {
    const pids = roots.flatMap((root) => [root, ...descendantsSync(root).map(({ pid }) => pid)]);
    // Not by identity, which an ordinary user cannot have of an undumpable process.
    for (const pid of pids) {
      unlessGone(() => this.#started.push({ pid, startTime: startTimeOf(pid) }));
    }
  }

  /** The pids of those that work in its directory. */
  inhabitants() {
    const worksHere = (pid) => unlessGone(() => readlinkSync(`/proc/${pid}/cwd`)) === this.cwd;
    return readdirSync('/proc').map(Number).filter(Number.isInteger).filter(worksHere);
  }

  gone() {
    return until(() => this.inhabitants().length === 0, 'all of the program is gone');
  }
}
