// Carries out jobs, on the main thread or in a Worker, and counts what went wrong.
import { existsSync, readdirSync, readFileSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { identify, signalProcess } from 'procguard';
import { hasPulse } from '../gauntlet/pulse.mjs';
import { until } from '../helpers/processes.mjs';
import { job as jobNumbered } from './plan.mjs';
import { starters } from './starters.mjs';

const RETIREMENT = 256;
const MOST_COMPLAINTS = 10;

export function emptyTally() {
  const work = { spawns: 0, inWorkers: 0, crowd: 0, pokes: 0, pokesAtStrangers: 0 };
  return {
    ...work,
    terminals: 0,
    lasting: 0,
    spared: 0,
    survivors: 0,
    zombies: 0,
    unsettled: 0,
    misreported: 0,
  };
}

/** `slots` are specimens' directories, of which a tree has one to itself while it lives. */
export class Jobs {
  tally = emptyTally();
  #retired = [];

  constructor({ seed, patience, program, slots }) {
    Object.assign(this, { seed, patience, program, slots });
  }

  complain(kind, about) {
    if (++this.tally[kind] <= MOST_COMPLAINTS) writeSync(2, `${kind}: ${about}\n`);
  }

  /** Carries out the jobs, `lanes` at a time. */
  async churn(numbers, lanes) {
    const queue = numbers.values();
    const lane = async () => {
      for (const number of queue) await (await this.begin(jobNumbered(this.seed, number))).end();
    };
    await Promise.all(Array.from({ length: lanes }, lane));
  }

  /** Resolves when all the trees are complete and alive. */
  hold(numbers) {
    return Promise.all(numbers.map((number) => this.begin(jobNumbered(this.seed, number, true))));
  }

  /** Resolves when the job is ready for its ending. */
  async begin(job) {
    this.tally.spawns++;
    const { api, containment, command, shape, ending, gracePeriod, sparing } = job;
    if (api === 'terminal') this.tally.terminals++;
    if (api === 'lasting') this.tally.lasting++;
    const slot = shape && this.slots.pop();
    if (slot) truncateSync(join(slot, 'log'));
    const controller = new AbortController();
    const leftovers = api === 'spawn' ? 'keep' : 'wait';
    const options = { containment, gracePeriod, leftovers, signal: controller.signal };
    const call = command?.call ?? [this.program, [shape.name, slot]];
    const { started, finished } = starters[api](call, {
      ...options,
      ...ending?.options,
      ...sparing,
    });
    const guard = await this.settled(started, describe(job));
    const keeper = slot && !ending.early && (await this.settled(complete(slot), describe(job)));
    const end = async () => {
      if (guard && (keeper || ending?.early)) ending.end({ guard, controller, keeper });
      const outcome = await this.settled(finished, describe(job));
      if (outcome && sparing) await this.endSpared(job, slot, outcome.report, guard);
      if (outcome) this.judge(job, slot, outcome);
      if (slot && !hasPulse(slot)) this.slots.unshift(slot);
      if (outcome && guard?.identity) this.#retired.push(guard);
      if (this.#retired.length > RETIREMENT) this.#poke();
    };
    return { guard, slot, end };
  }

  /** The promise's value, or undefined if it is still pending when patience runs out. */
  settled(promise, about) {
    let timer;
    const expired = new Promise((resolve) => {
      timer = setTimeout(() => resolve(this.complain('unsettled', about)), this.patience);
    });
    return Promise.race([promise, expired]).finally(() => clearTimeout(timer));
  }

  /** Kills those whom the report names as spared, and nobody else. Then nothing may be left. */
  async endSpared(job, slot, { spared = [] }, guard) {
    const namesLeader = spared.some(({ pid }) => pid === guard.identity.pid);
    if (namesLeader || (job.hasDaemon && spared.length === 0)) {
      this.complain('misreported', `${describe(job)} spared ${JSON.stringify(spared)}`);
    }
    for (const { pid } of spared) {
      const identity = identify(pid);
      if (!identity || !commandLineOf(pid).includes(`${slot}\0`)) continue;
      if (signalProcess(identity, 'SIGKILL') === 'sent') this.tally.spared++;
    }
    if (spared.length === 0) return;
    await until(() => !hasPulse(slot), 'the spared are gone', this.patience).catch(() => {});
  }

  judge(job, slot, { report, error, code, stdout }) {
    if (slot && hasPulse(slot)) this.complain('survivors', describe(job));
    const outcome = error ? { error } : { code, stdout };
    const asExpected = job.command
      ? isDeepStrictEqual(outcome, job.command.expected)
      : !error || error === 'ABORT_ERR';
    const verified = !report.unverified || job.ending?.name === 'keeper killed';
    if (asExpected && verified && report.survivors.length === 0) return;
    this.complain('misreported', `${describe(job)}: ${JSON.stringify({ ...outcome, report })}`);
  }

  // Callers keep handles too long. This picks one whose pid is somebody else's by now, if a few
  // looks find one, and otherwise the oldest.
  #poke() {
    const retaken = this.#retired.findIndex(
      ({ identity }, index) => index % 32 === 0 && existsSync(`/proc/${identity.pid}`),
    );
    const [guard] = this.#retired.splice(Math.max(retaken, 0), 1);
    const { identity } = guard;
    this.tally.pokes++;
    if (retaken >= 0) this.tally.pokesAtStrangers++;
    void guard.stop({ gracePeriod: 0 });
    const claims = [guard.signalTree('SIGKILL'), guard.kill?.('SIGKILL'), guard.kill?.('SIGUSR1')];
    if (claims.includes(true) || signalProcess(identity, 'SIGKILL') === 'sent') {
      this.complain('misreported', `the ended guard of ${identity.pid} sent a signal`);
    }
  }
}

/** Resolves with the pid of the leader's parent. */
function complete(slot) {
  const look = () => {
    const log = readFileSync(join(slot, 'log'), 'latin1');
    return /^ready/m.test(log) && Number(log.match(/^leader \d+ (\d+)/m)[1]);
  };
  return until(look, 'the shape is complete', Number.POSITIVE_INFINITY);
}

// A main thread that has exited shows none, and once pids wrap it can be anywhere in the list.
function commandLineOf(pid) {
  try {
    const threads = readdirSync(`/proc/${pid}/task`);
    const read = (thread) => readFileSync(`/proc/${pid}/task/${thread}/cmdline`, 'latin1');
    return threads.map(read).join('');
  } catch {
    return '';
  }
}

function describe({ number, api, containment, command, shape, ending, sparing }) {
  const what = command ? command.call[0] : `${shape.name}, ${ending.name}`;
  return `job ${number} (${api}, ${containment}, ${what}${sparing ? ', sparing' : ''})`;
}
