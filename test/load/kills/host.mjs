// Does what each message says, and answers it. It may be killed at any moment, as may its stewards.
import { openLedger } from 'procguard/ledger';
import { viewOf } from './truth.mjs';

const ledger = openLedger({ dir: process.argv[2], owner: process.argv[3] });
let jobs = [];

const actions = {
  async start({ name, call }) {
    jobs = [];
    jobs.push(await ledger.startJob(name, ...call));
  },
  async attach({ name }) {
    jobs.push(await ledger.attach(name));
  },
  async output() {
    await jobs[0].result;
  },
  async stop({ name, byName }) {
    await (byName ? ledger.stop(name) : jobs[0].stop());
  },
  async ensure({ name, launch }) {
    jobs = [];
    await ledger.ensure(name, launch);
  },
  tell: async () => ({ views: await Promise.all(jobs.map(viewOf)) }),
};

process.on('message', async ({ action, ...terms }) => {
  const answer = await actions[action](terms).catch(({ code, message }) => ({
    error: `${code}: ${message}`,
  }));
  process.send(answer ?? {});
});
process.on('disconnect', () => process.exit());
process.send({});
