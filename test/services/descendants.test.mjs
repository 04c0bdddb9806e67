import { identify } from 'procguard';
import { expect, test } from 'vitest';
import { pidsOf } from '../helpers/application.mjs';
import { isAlive, killAfterTest } from '../helpers/processes.mjs';
import { fixture } from '../helpers/scratch.mjs';
import { setUp } from './helpers.mjs';

test.for([
  ['a worker ends', 'work', { stays: false }],
  ['a worker with the same arguments ends', 'serve', { stays: false }],
  ['a worker whose pid was supplied ends', 'work', { supplied: true, stays: false }],
  ['a service of a kind in the sweep ends', 'proxy', { stays: false }],
  ['a worker stays with tree: false', 'work', { options: { tree: false }, stays: true }],
  ['a service of another kind stays', 'proxy', { options: { kinds: ['daemon'] }, stays: true }],
  ["another owner's process stays", 'work', { owner: 'other', stays: true }],
  ['a recorded process that is skipped stays', 'work', { owner: 'project', stays: true }],
])('below a service, %s', async ([, CHILD, { options, owner, supplied, stays }], context) => {
  const { ledger, open, services, run } = setUp(context, fixture('ledger/parent.cjs'));
  const parent = await run(['serve'], { env: { ...process.env, CHILD } });
  const child = Number(parent.greeting);
  killAfterTest(context, child);
  await ledger.record('web', parent.identity);
  if (owner) await open(owner).record('child', identify(child));

  const sweeping = { ...options, pids: supplied ? [child] : [] };
  const forecast = await services.stop({ ...sweeping, dryRun: true });
  const sweep = await services.stop(sweeping);
  expect([parent.pid, child].map(isAlive)).toEqual([false, stays]);
  expect(sweep).toMatchObject({ summary: `Stopped: daemon (PID ${parent.pid}).`, problems: [] });
  expect(pidsOf(sweep.skipped)).toEqual(owner === 'project' ? [child] : []);
  expect(forecast).toEqual({ ...sweep, summary: `Would stop: daemon (PID ${parent.pid}).` });
});
