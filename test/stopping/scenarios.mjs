// What a stop does, whichever implementation carries it out. It needs no test runner, so the
// portable suite runs it too.
import assert from 'node:assert/strict';

const PATIENT = { gracePeriod: 50_000 };
// On Windows a detached member hears no request, and its stop takes the whole grace period.
const UNHURRIED = process.platform === 'win32' ? { gracePeriod: 300 } : PATIENT;

/**
 * `needs` are the traits of implementations.mjs without which a scenario means nothing. Every one
 * must leave no member alive. `events` is what the members log, in order, if they are asked first.
 */
export const SCENARIOS = [
  {
    title: 'a tree with no handlers ends without force',
    tree: { children: [{ name: 'child', children: [{ name: 'grandchild' }] }] },
    options: UNHURRIED,
    forced: false,
  },
  {
    title: 'a deaf child is killed after its parent has gone',
    tree: { children: [{ name: 'child', onRequest: 'ignore' }] },
    options: { gracePeriod: 100 },
    forced: true,
  },
  {
    title: 'a child in a session of its own ends',
    needs: ['leavesGroup'],
    tree: { children: [{ name: 'child', ownSession: true }] },
    options: UNHURRIED,
    forced: false,
  },
  {
    title: 'a deaf parent that replaces its worker ends with the last one',
    tree: { onRequest: 'ignore', children: [{ name: 'worker', respawned: true }] },
    options: { gracePeriod: 300 },
    forced: true,
  },
  {
    title: 'with no grace nobody is asked',
    needs: ['asks'],
    tree: { onRequest: 'finish', children: [{ name: 'child', onRequest: 'finish' }] },
    options: { gracePeriod: 0 },
    forced: true,
    events: [],
  },
  {
    title: 'a suspended child is continued, so that it can finish',
    needs: ['asks', 'posix'],
    tree: { children: [{ name: 'child', onRequest: 'finish' }] },
    suspended: 'child',
    options: PATIENT,
    forced: false,
    events: ['child asked', 'child done'],
  },
  {
    title: "a shell's trap runs though it waits behind a foreground command",
    needs: ['asks', 'posix'],
    script: `trap 'echo leader done $$ >>"$0"; exit' TERM; echo leader up $$ >>"$0"; "$@"; :`,
    tree: { name: 'command' },
    options: PATIENT,
    forced: false,
    events: ['leader done'],
  },
  {
    title: 'a helper lives until the parent that needs it has finished',
    needs: ['orders'],
    tree: { onRequest: 'linger', children: [{ name: 'helper', onRequest: 'finish' }] },
    options: PATIENT,
    forced: false,
    events: ['leader asked', 'leader done', 'helper asked', 'helper done'],
  },
  {
    title: 'a server under a launcher that forwards signals is asked once',
    needs: ['orders'],
    tree: { onRequest: 'forward', children: [{ name: 'server', onRequest: 'linger' }] },
    options: PATIENT,
    forced: false,
    events: ['leader asked', 'server asked', 'server done', 'leader done'],
  },
  {
    title: 'a child that a member guards is asked once',
    needs: ['orders', 'leavesGroup'],
    tree: { children: [{ name: 'server', onRequest: 'linger', guarded: true }] },
    options: PATIENT,
    forced: false,
    events: ['server asked', 'server done'],
  },
  {
    title: "with 'together' no child waits for its parent",
    needs: ['asks', 'posix'],
    tree: { onRequest: 'awaitChildren', children: [{ name: 'child' }] },
    // Going parents first would take longer than a test may.
    options: { gracePeriod: 600_000, stopOrder: 'together' },
    forced: false,
    events: ['leader asked', 'leader done'],
  },
];

/** `members` are the pids that ran when the stop began. `report` is absent if the host died. */
export function checkOutcome(scenario, traits, { members, events, report }) {
  if (traits.includes('asks') && scenario.events) assert.deepEqual(events, scenario.events);
  if (!traits.includes('asks')) assert.deepEqual(events, []);
  if (!report) return;
  assert.deepEqual(report.survivors, []);
  if (traits.includes('posix')) assert.equal(report.forced, scenario.forced);
  if (!traits.includes('names')) return;
  assert.equal(report.unverified, undefined);
  const named = report.stopped.map(({ pid }) => pid);
  assert.equal(new Set(named).size, named.length);
  const unnamed = members.filter((pid) => !named.includes(pid));
  assert.deepEqual(unnamed, []);
}
