import { spawn } from 'procguard';

const KEPT_CHARACTERS = 100_000;

/** A shell command, its whole tree, and the end of its output. */
export class Job {
  status = 'running';
  output = '';
  #child;

  constructor(command) {
    this.command = command;
    // The command gets no terminal, so it can neither draw over the screen nor steal a key.
    this.#child = spawn(command, { shell: true, stdio: ['ignore', 'pipe', 'pipe'] });
    this.#child.on('error', (error) => this.#append(error.message));
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => this.#append(text));
    }
    this.#child.ended.then(({ survivors }) => {
      this.status = survivors.length > 0 ? `${survivors.length} would not stop` : this.#outcome();
    });
  }

  /** The live processes, each after its parent and with its `depth`. */
  processes() {
    const members = this.#child.tree();
    const withChildren = (member, depth) => [
      { ...member, depth },
      ...members
        .filter(({ ppid }) => ppid === member.pid)
        .flatMap((c) => withChildren(c, depth + 1)),
    ];
    const pids = new Set(members.map(({ pid }) => pid));
    return members.filter(({ ppid }) => !pids.has(ppid)).flatMap((root) => withChildren(root, 0));
  }

  stop() {
    if (this.status === 'running') this.status = 'stopping';
    return this.#child.stop();
  }

  #outcome() {
    if (this.status === 'stopping') return 'stopped';
    return this.#child.signalCode ?? `exit ${this.#child.exitCode}`;
  }

  #append(text) {
    this.output = (this.output + text).slice(-KEPT_CHARACTERS);
  }
}
