import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from '../helpers/processes.mjs';
import { commandLineOf, isStopped } from './inspect.mjs';
import { shapeProgram } from './program.mjs';
import { hasPulse } from './pulse.mjs';

/** A fixture tree, which somebody else starts with `command`, observed without procguard. */
class Specimen {
  #leash;

  constructor(shape, directory, parameter) {
    this.shape = shape;
    this.directory = directory;
    const extra = parameter === undefined ? [] : [String(parameter)];
    this.command = [shapeProgram(), [shape, directory, ...extra]];
    fs.writeFileSync(join(directory, 'log'), '');
    this.#leash = fs.openSync(join(directory, 'leash'), 'r+');
  }

  /** The `{ pid, detail }` of each logged event of this kind, in order. */
  events(kind) {
    const lines = fs.readFileSync(join(this.directory, 'log'), 'utf8').split('\n');
    return lines
      .map((line) => line.split(' '))
      .filter(([event]) => event === kind)
      .map(([, pid, detail]) => ({ pid: Number(pid), detail: Number(detail) }));
  }

  get leader() {
    return this.events('leader')[0]?.pid;
  }

  /** The leader's parent: its keeper, if it has one. */
  get parent() {
    return this.events('leader')[0]?.detail;
  }

  get members() {
    return [...new Set(this.events('member').map(({ pid }) => pid))];
  }

  /** The numbers of the signals that a member has logged, in order. */
  signals(member = this.leader) {
    return this.events('signal').flatMap(({ pid, detail }) => (pid === member ? [detail] : []));
  }

  get alive() {
    return hasPulse(this.directory);
  }

  logged(kind, count = 1) {
    return until(() => this.events(kind).length >= count, `${this.shape} logs ${count} ${kind}`);
  }

  ready(count = 1) {
    return this.logged('ready', count);
  }

  gone() {
    return until(() => !this.alive, `nothing is left of ${this.shape}`);
  }

  /** Ends whatever is left. Members that are running exit with 0. */
  async end() {
    if (this.#leash !== undefined) fs.closeSync(this.#leash);
    this.#leash = undefined;
    await until(() => {
      if (!this.alive) return true;
      for (const pid of this.members.filter((member) => this.#isStuck(member))) kill(pid);
      return false;
    }, `${this.shape} is cleaned up`);
  }

  async dispose() {
    await this.end();
    fs.rmSync(this.directory, { recursive: true, force: true });
  }

  // A stopped member cannot notice the leash. Its command line tells it from a later owner of its pid.
  #isStuck(pid) {
    try {
      return isStopped(pid) && commandLineOf(pid).includes(this.directory);
    } catch {
      return false;
    }
  }
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** The caller disposes of each. */
export function createSpecimens(shapes, parameter) {
  const directories = shapes.map(() => fs.mkdtempSync(join(tmpdir(), 'procguard-')));
  execFileSync(
    'mkfifo',
    directories.flatMap((directory) => [join(directory, 'pulse'), join(directory, 'leash')]),
  );
  return shapes.map((shape, index) => new Specimen(shape, directories[index], parameter));
}

/** A specimen that is disposed of when the test ends. */
export function specimen(context, shape, parameter) {
  const [created] = createSpecimens([shape], parameter);
  context.onTestFinished(() => created.dispose());
  return created;
}
