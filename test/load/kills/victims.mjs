import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { identify, signalProcess } from 'procguard';
import { isAlive } from '../../helpers/processes.mjs';

function unlessGone(read) {
  try {
    return read();
  } catch {
    return [];
  }
}

function childrenOf(pid) {
  const ofThread = (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'latin1');
  const listed = unlessGone(() => readdirSync(`/proc/${pid}/task`).map(ofThread));
  return (listed.join(' ').match(/\d+/g) ?? []).map(Number).filter(isAlive);
}

/** A process that runs host.mjs. */
export class Host {
  #child;
  #died;

  static async start({ dir, owner }) {
    const host = new Host();
    host.#child = fork(new URL('host.mjs', import.meta.url), [dir, owner], {
      execArgv: ['--no-warnings'],
    });
    host.#died = once(host.#child, 'exit').then(([code, signal]) => ({ died: signal ?? code }));
    await host.#answer();
    return host;
  }

  ask(action, terms) {
    this.#child.send({ action, ...terms }, () => {});
    return this.#answer();
  }

  stewards() {
    return childrenOf(this.#child.pid);
  }

  /** False if there is no such process just now. */
  killBelow(victim) {
    const find = () =>
      victim === 'steward' ? this.stewards() : this.stewards().flatMap(childrenOf);
    const [pid] = find();
    const identity = pid && identify(pid, { followExec: true });
    // The second look shows that the identity is of our process, and not of an heir to its pid.
    return (
      Boolean(identity) && find().includes(pid) && signalProcess(identity, 'SIGKILL') === 'sent'
    );
  }

  kill() {
    this.#child.kill('SIGKILL');
    return this.#died;
  }

  #answer() {
    return Promise.race([once(this.#child, 'message').then(([answer]) => answer), this.#died]);
  }
}

/** Those that work in the directory or have a file of it open, as members and stewards do. */
export function processesIn(directory) {
  const placesOf = (pid) =>
    ['cwd', ...unlessGone(() => readdirSync(`/proc/${pid}/fd`)).map((fd) => `fd/${fd}`)].flatMap(
      (link) => unlessGone(() => readlinkSync(`/proc/${pid}/${link}`)),
    );
  return readdirSync('/proc')
    .filter((pid) => Number(pid) > 0)
    .filter((pid) => placesOf(pid).some((path) => path.startsWith(directory)));
}
