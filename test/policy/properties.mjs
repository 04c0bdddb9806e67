// Random trees, and what holds for every one of them.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { phasesOf, simulate } from './simulate.mjs';

const rarely = (value, otherwise) =>
  fc.oneof({ arbitrary: fc.constant(otherwise), weight: 4 }, value);
const sometimes = rarely(fc.constant(true), false);
const time = fc.oneof(fc.integer({ min: 1, max: 400 }), fc.integer({ min: 1, max: 4000 }));

function phases(...kinds) {
  const phase = fc.tuple(fc.constantFrom(...kinds), time).map((words) => words.join(' '));
  const last = fc.constantFrom([], [], ['idle'], ['idle'], ['input'], ['children']);
  const endless = rarely(
    rarely(
      fc.constantFrom(...kinds).map((kind) => [kind]),
      [],
    ),
    [],
  );
  return fc
    .tuple(fc.array(phase, { maxLength: 3 }), endless, last)
    .map((parts) => parts.flat().join(', '));
}

const member = fc.record({
  does: phases('idle', 'tick', 'compute', 'starve', 'print', 'sync'),
  signal: fc.constantFrom('dies', 'dies', 'ignores', 'handles', 'once', 'sigwait'),
  shutdown: phases('idle', 'compute', 'save', 'log', 'sync'),
  parent: fc.nat(),
  input: fc.option(fc.nat(), { nil: undefined, freq: 2 }),
  unread: fc.constantFrom(0, 5),
  bornAt: rarely(time, 0),
  suspendedAt: rarely(rarely(time, -1), -1),
  shell: sometimes,
  forwards: sometimes,
});

function toMembers(list) {
  const entries = list.map(({ parent, input, ...rest }, at) => {
    const own =
      at === 0
        ? { bornAt: 0, does: `idle 5, ${rest.does}`.replace(/, $/, '') }
        : { parent: `m${parent % at}` };
    return [
      `m${at}`,
      {
        ...rest,
        ...own,
        input: input === undefined || at === 0 ? undefined : `m${input % list.length}`,
      },
    ];
  });
  return Object.fromEntries(entries);
}

const gracePeriod = rarely(fc.constantFrom(0, 50, 1000, 5000), undefined);
const trees = fc.record({
  members: fc.array(member, { minLength: 1, maxLength: 8, size: 'max' }).map(toMembers),
  seed: fc.nat(),
  lateness: rarely(fc.constantFrom(30, 700), 0),
  misses: fc.boolean(),
  together: sometimes,
  uncaptured: sometimes,
  gracePeriod,
  orders: fc
    .tuple(fc.array(fc.record({ at: time, kill: fc.boolean(), gracePeriod }), { maxLength: 2 }))
    .map(
      // A leader may wait for ever.
      ([orders]) => [...orders.sort((a, b) => a.at - b.at), { at: 70_000 }],
    ),
});

const NEVER = -1;
const PAUSE = 60_000;
const WORK = ['compute', 'starve', 'print', 'sync'];
const some = (tree, test) => Object.entries(tree.members).some(([name, one]) => test(one, name));

/** When each request has SIGKILL due at the earliest, and at the latest. */
function dues(tree, { stopAt }) {
  const orders = tree.orders.filter(({ at }) => at <= stopAt + PAUSE + 10_000);
  if (!orders.some(({ at }) => at <= stopAt)) orders.push({ at: stopAt });
  const saves = some(
    tree,
    ({ shutdown, signal }) => shutdown.includes('save') && signal !== 'ignores',
  );
  return orders.map(({ at, kill, gracePeriod = tree.gracePeriod }) => {
    const due = at + (gracePeriod ?? 2000);
    return [due, due + (gracePeriod === undefined && (saves || kill) ? PAUSE : 0)];
  });
}

/** Whether a member that nothing has disturbed has been at work for the 300 ms up to this time. */
function isAtWork({ does, bornAt, suspendedAt }, { fate, goneAt }, when) {
  if (fate === 'unborn' || goneAt <= when + 3 || (suspendedAt !== NEVER && suspendedAt <= when))
    return false;
  let from = bornAt;
  return phasesOf(does).some(([kind, length]) => {
    const covers = WORK.includes(kind) && from <= when - 300 && from + length > when + 3;
    from += length;
    return covers;
  });
}

function ancestorsOf(tree, outcome, name, when) {
  const { parent } = tree.members[name];
  const lives = parent && outcome.members[parent].goneAt > when + 4;
  return lives ? [parent, ...ancestorsOf(tree, outcome, parent, when)] : [];
}

export const PROPERTIES = {
  'every tree ends, and the report names all who were signalled'(
    _,
    { endAt, members, stopped, survivors },
  ) {
    assert.notEqual(endAt, NEVER);
    assert.deepEqual(survivors, []);
    for (const [name, { fate, asked, killedAt }] of Object.entries(members)) {
      assert.notEqual(fate, 'alive');
      if (asked.length > 0 || killedAt !== NEVER) assert.ok(stopped.includes(name), name);
    }
  },

  'nobody is asked twice, and no stranger is signalled or named'(_, outcome) {
    for (const { asked } of Object.values(outcome.members)) assert.ok(asked.length <= 1);
    assert.equal(outcome.signalsToStrangers, 0);
    assert.ok(!outcome.stopped.includes('a stranger'));
  },

  'SIGKILL is never late, and never early'(tree, outcome) {
    if (outcome.stopAt === NEVER) return;
    const [earliest, latest] = [0, 1].map((end) =>
      Math.min(...dues(tree, outcome).map((due) => due[end])),
    );
    // The order and the end of its grace may each be seen late.
    const limit = latest + 2 * tree.lateness + 3;
    for (const { killedAt } of Object.values(outcome.members)) {
      assert.ok(killedAt === NEVER || (killedAt >= earliest && killedAt <= limit), `${killedAt}`);
    }
    assert.ok(outcome.endAt <= limit + tree.lateness + 30);
  },

  'work is never cut in silence, nor before its time'(tree, outcome) {
    const { stopAt, members, isCut } = outcome;
    const exitAt = members.m0.goneAt;
    if (stopAt === NEVER || exitAt >= stopAt) return;
    // What was only just left has to be looked at twice for its output or its CPU time to show.
    const isJudged = stopAt > exitAt + 300 + 2 * tree.lateness;
    if (!isJudged || !some(tree, (one, name) => isAtWork(one, members[name], stopAt))) return;
    assert.ok(isCut);
    const isOrdered = tree.orders.some(({ at }) => at <= stopAt);
    assert.ok(isOrdered || stopAt >= exitAt + (tree.gracePeriod ?? PAUSE));
  },

  'a filter that is stopped with input unread is reported'(tree, { stopAt, members, isCut }) {
    if (stopAt === NEVER || members.m0.goneAt >= stopAt) return;
    const isLoss = ({ input, bornAt }, name) =>
      input &&
      bornAt < stopAt &&
      members[name].unread > 0 &&
      members[name].asked.length > 0 &&
      members[name].goneAt > members[name].asked[0] + 2;
    assert.ok(isCut || !some(tree, isLoss));
  },

  'nobody is asked under an ancestor that handles the signal, before the last call'(tree, outcome) {
    if (tree.together || outcome.stopAt === NEVER) return;
    const lastCall = Math.min(
      ...[...tree.orders, { at: outcome.stopAt }].map(
        ({ at, gracePeriod = tree.gracePeriod ?? 2000 }) => at + gracePeriod / 2,
      ),
    );
    for (const [
      name,
      {
        asked: [when],
      },
    ] of Object.entries(outcome.members)) {
      if (when === undefined || when >= lastCall) continue;
      for (const ancestor of ancestorsOf(tree, outcome, name, when)) {
        const { signal, shell } = tree.members[ancestor];
        assert.ok(
          signal === 'ignores' || (shell && when >= outcome.stopAt + 1000),
          `${name} under ${ancestor}`,
        );
      }
    }
  },
};

/** `[tree, outcome]` for seeded random trees. */
export function randomRuns(simulator, count) {
  const sample = fc.sample(trees, { seed: 22, numRuns: count });
  return simulate(simulator, sample).map((outcome, at) => [sample[at], outcome]);
}

/** The smallest run for which the property does not hold, if there is one. */
export function counterexample(runs, property) {
  const failures = runs.flatMap(([tree, outcome]) => {
    try {
      return property(tree, outcome) ?? [];
    } catch ({ message }) {
      return JSON.stringify({ message, tree, outcome });
    }
  });
  return failures.sort((a, b) => a.length - b.length)[0];
}
