// Hosts, stewards and keepers get SIGKILL at seeded moments. A seed fixes the plan, not the timing.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJournal } from '../../lib/steward/journal.js';
import { hasPulse } from '../gauntlet/pulse.mjs';
import { FOREVER } from '../helpers/limits.mjs';
import { until } from '../helpers/processes.mjs';
import { need } from '../helpers/requirements.mjs';
import { product, sized } from '../helpers/tiers.mjs';
import { scratchLedger } from '../ledger/helpers.mjs';
import { checkView, scriptOf, viewOf } from './kills/truth.mjs';
import { Host, processesIn } from './kills/victims.mjs';

const KILLS = Number(process.env.PROCGUARD_KILLS ?? sized(20, 1000));
const SEED = Number(process.env.PROCGUARD_KILLS_SEED ?? 1);
const LANES = 2;
const NAME = 'it';
const PHASES = ['start', 'attach', 'output', 'stop', 'ensure'];
// A host is the costly one to replace.
const CELLS = product(['host', 'steward', 'keeper', 'steward', 'keeper'], PHASES);
const TRUE_REFUSALS =
  /keeper (was killed|ended as it started|does not answer)|keeper in .* cannot be reached/;

const choices = fc.noBias(
  fc.record({
    percent: fc.nat(110),
    maxOutput: fc.constantFrom(100, 4096, 100_000),
    byName: fc.boolean(),
    restartsAtOnce: fc.boolean(),
  }),
);

/** One ledger, in which one trial follows another under the same name. */
class Lane {
  #host;
  // How long each phase last took, so that the moments spread over it on any machine.
  #spans = Object.fromEntries(PHASES.map((phase) => [phase, 10]));

  constructor(context) {
    Object.assign(this, scratchLedger(context));
    execFileSync('mkfifo', [join(this.scratch, 'pulse')]);
    context.onTestFinished(() => this.#host?.kill());
  }

  /** Resolves with whether the victim was still there to be killed. */
  async try({ victim, phase, percent, maxOutput, byName, restartsAtOnce }) {
    this.#host ??= await Host.start(this.ledger);
    const host = this.#host;
    const kind = phase === 'output' ? 'ends' : 'stays';
    const launch = { file: 'sh', args: ['-c', scriptOf(kind)], cwd: this.scratch };
    const call = [launch.file, launch.args, { cwd: launch.cwd, maxOutput, lease: 5 }];
    const terms = { name: NAME, call, launch, byName };
    if (phase !== 'start' && phase !== 'ensure') expect(await host.ask('start', terms)).toEqual({});

    const began = performance.now();
    let isOver = false;
    const answer = host.ask(phase, terms).then((said) => {
      isOver = true;
      if (!said.died) this.#spans[phase] = 2 + performance.now() - began;
      return said;
    });
    await delay((this.#spans[phase] * percent) / 100);
    let isKilled = true;
    if (victim === 'host') {
      this.#host = undefined;
      expect(await host.kill()).toEqual({ died: 'SIGKILL' });
    } else {
      const strike = () => {
        const wasOver = isOver;
        isKilled = host.killBelow(victim);
        return isKilled || wasOver;
      };
      await until(strike);
      const { error, died } = await answer;
      expect(died).toBeUndefined();
      if (error && phase === 'ensure')
        expect(error).toMatch(/^ERR_PROCGUARD_(LEDGER|START|UNAVAILABLE)/);
      else if (error)
        expect([phase, error]).toEqual(['start', expect.stringMatching(TRUE_REFUSALS)]);
      for (const view of (await host.ask('tell')).views) checkView(kind, view);
    }

    if (phase === 'ensure') await this.ledger.ensure(NAME, launch);
    else if (restartsAtOnce) await this.#restart(kind, call);
    else await this.#readLater(kind);
    await this.#comeToRest();
    return isKilled;
  }

  async #restart(kind, call) {
    const job = await this.ledger.startJob(NAME, ...call);
    if (kind === 'stays') await job.stop();
    checkView(kind, await viewOf(job));
  }

  // Nobody attaches until the end, so only the lease can bring it.
  async #readLater(kind) {
    const hasEnded = async () =>
      (await this.ledger.list()).every(({ job }) => job.state === 'ended');
    await until(hasEnded, 'the lease has ended the job');
    const job = await this.ledger.attach(NAME);
    if (job) checkView(kind, await viewOf(job));
  }

  async #comeToRest() {
    for (const { keeper, status } of await this.ledger.list()) {
      if (status === 'same') continue;
      expect(readJournal(join(this.dir, 'keepers', keeper.id)).fault).toBeUndefined();
    }
    expect((await this.ledger.stop(NAME)).survivors).toEqual([]);
    await until(() => !hasPulse(this.scratch), 'no member is left');
    await until(() => !this.#host?.stewards().length, 'no steward is left');
    expect(this.problems).toEqual([]);
  }

  async finish() {
    await this.#host?.kill();
    await until(() => processesIn(this.scratch).length === 0, 'nothing is left');
    expect(await this.ledger.prune()).toMatchObject({ failures: [], problems: [] });
    expect(readdirSync(join(this.dir, 'locks'))).toEqual([]);
  }
}

test(`${KILLS} kills spoil nothing`, { timeout: FOREVER }, async (context) => {
  need(context, existsSync(`/proc/self/task/${process.pid}/children`), "Linux's lists of children");
  const plans = fc.sample(choices, { seed: SEED, numRuns: 10 * KILLS }).entries();
  let kills = 0;
  const work = async (lane) => {
    for (const [number, choice] of plans) {
      const [victim, phase] = CELLS[number % CELLS.length];
      const plan = { victim, phase, ...choice };
      const isKilled = await lane.try(plan).catch((error) => {
        error.message = `Trial ${number}, ${JSON.stringify(plan)}: ${error.message}`;
        // The other lane ends with its present trial.
        kills = KILLS;
        throw error;
      });
      if (isKilled) kills++;
      if (kills >= KILLS) break;
    }
    await lane.finish();
  };
  const lanes = await Promise.allSettled(
    Array.from({ length: LANES }, () => work(new Lane(context))),
  );
  for (const { reason } of lanes) if (reason) throw reason;
  expect(kills).toBeGreaterThanOrEqual(KILLS);
});
