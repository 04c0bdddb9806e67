// What the soak does, as a function of its seed and count alone.
import { createHash } from 'node:crypto';
import { shapes } from '../gauntlet/shapes.mjs';
import { commands, endings } from './endings.mjs';

const WAVES = 20;
const RESTLESS = ['respawner', 'forks-on-term'];
const WITH_DAEMON = ['own-session', 'daemon', 'deep', 'leader-gone-session'];

export const largestCrowd = (count) => Math.min(1000, Math.floor(count / WAVES / 2));

/** Job numbers of each wave: a crowd that is alive at once, then churn here and in a Worker. */
export function* waves(count) {
  for (let wave = 0; wave < WAVES; wave++) {
    const [first, end] = [wave, wave + 1].map((edge) => Math.floor((edge * count) / WAVES));
    const jobs = Array.from({ length: end - first }, (_, offset) => first + offset);
    const crowd = jobs.splice(0, wave % 5 === 0 ? largestCrowd(count) : 0);
    const inWorker = jobs.splice(0, Math.ceil(jobs.length / 5));
    const abandoned = inWorker.splice(0, Math.min(8, Math.ceil(inWorker.length / 2)));
    yield { crowd, churn: jobs, inWorker, abandoned };
  }
}

const staysInGroup = (shape) =>
  !shape.escapes && !shape.needsKeeper && shape.name !== 'forks-on-term';

/** A job that is `held` builds its shape, and then waits to be told to end. */
export function job(seed, number, held = false) {
  const dice = [...createHash('sha256').update(`${seed} ${number}`).digest()];
  const pick = (choices) => choices[dice.pop() % choices.length];
  const oneIn = (odds) => dice.pop() % odds === 0;
  const containment = oneIn(held ? 16 : 8) ? 'group' : 'tree';
  const plain = pick(['spawn', 'spawn', 'run', 'run', 'job', held ? 'job' : 'terminal']);
  const api = containment === 'tree' && oneIn(16) ? 'lasting' : plain;
  if (!held && oneIn(2)) return { number, api, containment, command: pick(commands) };

  const fits = (shape) =>
    (containment === 'tree' || staysInGroup(shape)) && !(held && shape.elusive);
  const shape = pick(shapes.filter(fits));
  const facts = { api, held, hasLeader: !shape.leaderExits };
  const rescuable = containment === 'tree' && staysInGroup(shape) && facts.hasLeader && !held;
  const ending = pick(endings.filter(({ applies }) => applies?.({ ...facts, rescuable }) ?? true));
  const planned = { number, api, containment, shape, ending, gracePeriod: pick([0, 1, 5, 20]) };
  // The spared are killed by the report's word, so they must be the same ones by then.
  const isStill = !shape.elusive && !RESTLESS.includes(shape.name) && !ending.early;
  const maySpare = containment === 'tree' && !held && isStill && ending.name !== 'keeper killed';
  if (!maySpare || !oneIn(3)) return planned;
  const spare = api === 'terminal' || oneIn(2) ? { programs: ['shape'] } : { daemons: true };
  // A daemon has no pipes, and the 'close' of spawn waits for whoever holds one.
  const sparing = { spare, ...((spare.daemons || api === 'spawn') && { stdio: 'ignore' }) };
  return { ...planned, sparing, hasDaemon: WITH_DAEMON.includes(shape.name) };
}
