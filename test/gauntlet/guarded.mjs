import { constants } from 'node:os';
import { spawn } from 'procguard';
import { expect } from 'vitest';
import { until, untilGone } from '../helpers/processes.mjs';
import { isStopped } from './inspect.mjs';
import { specimen } from './specimen.mjs';

export { killedBy } from './endings.mjs';

export const CLEAN_EXIT = { code: 0, signal: null };
export const numbersOf = (...names) => names.map((name) => constants.signals[name]);
export const sorted = (numbers) => numbers.toSorted((left, right) => left - right);
export const pidsOf = (processes) => sorted(processes.map(({ pid }) => pid));

/** Spawns a shape under a guard in this process, and waits until it is complete. */
export async function spawnShape(context, shape, { parameter, ready, ...options } = {}) {
  const tree = specimen(context, shape, parameter);
  const child = spawn(...tree.command, { stdio: 'ignore', ...options });
  await tree.ready(ready);
  return { tree, child };
}

/** Shows by a round trip that a witness is alive, and has had `earlier` and no other signal. */
export async function expectUnharmed(tree, earlier = []) {
  expect(tree.alive, `${tree.shape} is alive`).toBe(true);
  // Pending signals are delivered lowest first, so this one comes after any that could do harm.
  const [probe] = numbersOf('SIGWINCH');
  const expected = [...numbersOf(...earlier), probe];
  process.kill(tree.leader, probe);
  await until(() => tree.signals().length >= expected.length || !tree.alive, 'the witness answers');
  expect(tree.signals()).toEqual(expected);
}

/** The host gets no chance to answer the death of the keeper. */
export async function killWithKeeper(host, { parent }) {
  host.kill('SIGSTOP');
  await until(() => isStopped(host.pid), 'the host is suspended');
  if (parent !== host.pid) process.kill(parent, 'SIGKILL');
  host.kill('SIGKILL');
  await untilGone(host.pid, parent);
}
