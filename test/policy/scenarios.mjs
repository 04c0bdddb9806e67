// The rules of native/policy/life.h, by example. simulate.mjs explains the words.
import { expect } from 'vitest';

/** A time no earlier than `from`, and later by at most the pause between two looks. */
const about = (from, slack = 80) =>
  expect.toSatisfy((time) => time >= from && time <= from + slack, `${from} to ${from + slack}`);

const finished = { fate: 'finished', asked: [] };
const askedAt = (time, slack) => ({ asked: [about(time, slack)] });
const killedAt = (time, slack) => ({ fate: 'killed', killedAt: about(time, slack) });
const whole = { isCut: false, forced: false };

/** A leader that exits at 100, and what it leaves. */
const leaving = (leftover, options, others) => ({
  members: { leader: { does: 'idle 100' }, leftover: { parent: 'leader', ...leftover }, ...others },
  ...options,
});
const filter = (does, unread = 0) => ({ input: 'leader', does, unread });

/** A tree that is stopped at 100. Each member is the child of the one before, unless it says. */
function stopped(members, options, order) {
  const names = Object.keys(members);
  const entries = names.map((name, at) => [name, { parent: names[at - 1], ...members[name] }]);
  return { members: Object.fromEntries(entries), orders: [{ at: 100, ...order }], ...options };
}
const handles = (shutdown, more) => ({ signal: 'handles', shutdown, ...more });
/** A command whose timeout is set at each of these times. */
function retimed(calls, options, does) {
  const orders = Object.entries(calls).map(([at, setTimeout]) => ({ at, setTimeout }));
  return { members: { app: { does } }, orders, ...options };
}
const patient = { gracePeriod: 20_000 };
const kill = { kill: true };

/** By rule, rows of `[title, tree, what is expected of the members, and of the rest]`. */
// biome-ignore format: a table
export const SCENARIOS = {
  '1: leftovers are stopped once they are quiet': [
    ['a sleeper', leaving({}), { leftover: askedAt(350) }, { ...whole, stopped: ['leftover'] }],
    ['a little CPU is no work', leaving({ does: 'tick' }), { leftover: askedAt(350) }, whole],
    ['computing is work', leaving({ does: 'compute 5000' }), { leftover: finished }, whole],
    ['waiting for a processor is work', leaving({ does: 'starve 5000' }), { leftover: finished }, whole],
    ['waiting for a disk is work', leaving({ does: 'sync 5000' }), { leftover: finished }, whole],
    ['output counts', leaving({ does: 'print 5000' }), { leftover: finished }, whole],
    ['so does output that nobody captures', leaving({ does: 'print 5000' }, { uncaptured: true }), { leftover: finished }, whole],
    ['so does waiting for the host to read', leaving({ does: 'flood 300' }, { hostAbsent: [0, 5000] }), { leftover: finished }, whole],
    ['the quiet follows the work', leaving({ does: 'starve 1000, idle' }), { leftover: askedAt(1190, 140) }, whole],
    ["one's work keeps the others", leaving({}, {}, { busy: { does: 'compute 3000' } }), { leftover: askedAt(3000, 330), busy: finished }, whole],
    ['a filter whose input has ended has longer', leaving(filter('idle 1900, input, compute 500', 3)), { leftover: finished }, whole],
    ['but no more than 2 s', leaving(filter('idle')), { leftover: askedAt(2100, 120) }, whole],
    ['taking input is work', leaving(filter('read 5000', 50)), { leftover: finished }, whole],
    ['a filter whose input is open does not', leaving({}, {}, { grep: { input: 'leftover', does: 'input' } }), { leftover: askedAt(350), grep: finished }, whole],
    ['late looks prove no silence', leaving({ does: 'print 9000' }, { lateness: 900 }), { leftover: finished }, whole],
    ["they are not stopped with 'keep'", leaving({ does: 'idle 9000' }, { leftovers: 'keep' }), { leftover: finished }, { wakes: 3 }],
  ],
  '2: they are waited for only so long': [
    ['a minute', leaving({ does: 'compute' }), { leftover: askedAt(60_100) }],
    ['or the grace period', leaving({ does: 'compute' }, { gracePeriod: 3000 }), { leftover: askedAt(3100) }],
    ['which may be longer', leaving({ does: 'compute 70000' }, { gracePeriod: 90_000 }), { leftover: finished }, whole],
    ['a timeout still applies', leaving({ does: 'compute' }, { timeout: 4000 }), { leftover: askedAt(4000) }, { timedOut: 'total' }],
    ['with no grace, one that has just started is still seen idle', leaving({ does: 'starve 200, idle' }, { gracePeriod: 0 }), { leftover: { fate: 'killed' } }, { isCut: false }],
    ['an absent host uses none of it up', leaving({ does: 'flood 500' }, { gracePeriod: 3000, hostAbsent: [0, 9000] }), { leftover: finished }, whole],
  ],
  '3: what is cut short is reported': [
    ['work', leaving({ does: 'starve' }, {}, { idle: {} }), {}, { cut: ['leftover'], leftInputUnread: false }],
    ['output', leaving({ does: 'print' }, { gracePeriod: 1000 }), {}, { cut: ['leftover'] }],
    ['by a timeout', leaving({ does: 'compute' }, { timeout: 4000 }), {}, { cut: ['leftover'] }],
    ['by an order', leaving({ does: 'print' }, { orders: [{ at: 900, gracePeriod: 0 }] }), {}, { cut: ['leftover'] }],
    ['unread input', leaving(filter('idle', 3)), {}, { cut: ['leftover'], leftInputUnread: true }],
    ['unread input, with no grace', leaving(filter('idle', 3), { gracePeriod: 0 }), {}, { cut: ['leftover'], leftInputUnread: true }],
    ['work that only the stop set off', leaving({}, {}, { sort: { input: 'leftover', does: 'input, starve' } }), {}, { cut: ['sort'] }],
    ['not an idle filter, at the limit', leaving(filter('idle'), { gracePeriod: 1000 }), { leftover: { fate: 'signalled' } }, whole],
    ['not a stop before the exit', stopped({ leader: {}, worker: { does: 'starve' } }), {}, whole],
  ],
  '4: everybody is continued and asked once, and then killed': [
    ['a tree with no handlers ends at once', stopped({ a: {}, b: {}, c: {}, d: {} }), { a: askedAt(100, 0), d: askedAt(100, 0) }, { ...whole, stopped: ['a', 'b', 'c', 'd'] }],
    ['a suspended member finishes', stopped({ leader: handles('idle 50', { suspendedAt: 10 }) }), { leader: { fate: 'finished' } }, whole],
    ['one that waits is continued too', stopped({ leader: handles('children'), helper: { does: 'idle 200', suspendedAt: 10 } }), { helper: finished }, whole],
    ['SIGKILL comes at 2 s', stopped({ leader: { signal: 'ignores' } }), { leader: { ...askedAt(100), ...killedAt(2100, 2) } }, { forced: true }],
    ['with no grace nobody is asked', stopped({ leader: {} }, { gracePeriod: 0 }), { leader: { asked: [], ...killedAt(100, 0) } }],
    ['a second stop asks nobody again', { ...stopped({ leader: handles('idle') }), orders: [{ at: 100 }, { at: 500 }] }, { leader: { ...askedAt(100), ...killedAt(2100, 2) } }],
    ['but may hasten SIGKILL', { ...stopped({ leader: handles('idle') }), orders: [{ at: 100 }, { at: 500, gracePeriod: 100 }] }, { leader: killedAt(600, 2) }],
    ['a newcomer is asked', stopped({ leader: { signal: 'ignores' }, late: { bornAt: 500 } }), { late: askedAt(500, 60) }],
    ['a tree that cannot be listed is asked as a whole', stopped({ a: handles('idle 500'), b: {} }, { blind: true }), { b: askedAt(100) }, whole],
    ['who outlasts SIGKILL is a survivor', stopped({ a: { signal: 'ignores', unkillable: true }, b: {} }), {}, { survivors: ['a'], stopped: ['b'], endAt: about(4100) }],
    ['daemons have a moment to detach', leaving({}, { spares: true, leftovers: 'keep', orders: [{ at: 110 }] }), { leftover: askedAt(350, 10) }],
  ],
  '5: a member waits for its ancestors, and a filter for its input': [
    ['a helper outlives its parent', stopped({ app: handles('idle 500'), helper: {} }), { helper: askedAt(600, 30) }, whole],
    ['and its grandparent', stopped({ app: handles('idle 500'), deaf: { signal: 'ignores', does: 'idle 900' }, helper: {} }), { helper: askedAt(600, 30) }],
    ['a parent in sigwait counts', stopped({ tini: { signal: 'sigwait', forwards: true, shutdown: 'children' }, app: handles('idle 500') }), { app: { ...finished, received: 1 } }, whole],
    ['one that ignores the signal does not', stopped({ deaf: { signal: 'ignores', does: 'idle 50, children' }, app: {} }), { app: askedAt(100, 0) }, whole],
    ['waiting ends halfway', stopped({ app: handles('children'), helper: {} }), { helper: askedAt(1100, 2) }, whole],
    ['or 2 s before the end', stopped({ app: handles('children'), helper: {} }, patient), { helper: askedAt(18_100, 2) }, whole],
    ["nobody waits with 'together'", stopped({ app: handles('idle 500'), helper: {} }, { together: true }), { helper: askedAt(100, 0) }],
    ['nor for another signal', stopped({ app: handles('idle 500'), helper: {} }, { killSignal: 2 }), { helper: askedAt(100, 0) }],
    ['a filter waits for its writer', stopped({ sh: {}, app: handles('idle 5000'), tee: { parent: 'sh', input: 'app', does: 'input, idle 1500' } }, patient), { tee: finished }, whole],
    ['and for as long as it works', stopped({ app: {}, sort: { input: 'app', does: 'input, compute 9000' } }, patient), { sort: finished }, whole],
    ['and then for the quiet', stopped({ app: {}, child: { input: 'app' } }, patient), { child: askedAt(2100, 120) }, whole],
    ['but not past the last call', stopped({ app: {}, child: { input: 'app' } }), { child: askedAt(1100, 2) }, whole],
    ['nor for a stranger', stopped({ app: {}, child: { input: 'a stranger' } }, patient), { child: askedAt(350) }, whole],
    ['nor for its own child', stopped({ app: {}, loop: { input: 'server' }, server: {} }, patient), { server: askedAt(350) }, whole],
    ['the leader is no filter', stopped({ loop: { input: 'server' }, server: {} }, patient), { server: askedAt(100, 0) }, whole],
    ["a terminal's leader is hung up at the last call", stopped({ app: handles('idle') }, { terminal: true }), { app: { hungUpAt: about(1100, 2) } }, whole],
    ['and an interactive shell at once', stopped({ bash: handles('idle', { shell: true, interactive: true }) }, { terminal: true }), { bash: { hungUpAt: about(100, 0) } }, whole],
    ['and again at the last call, if it has missed that', stopped({ bash: handles('idle', { shell: true, interactive: true, missesHangUp: true }) }, { terminal: true }), { bash: { fate: 'hung up', hungUpAt: about(1100, 2) } }, whole],
    ['one below the leader in its turn', stopped({ npm: handles('idle 500'), bash: handles('idle', { shell: true, interactive: true }) }, { terminal: true }), { bash: { hungUpAt: about(600, 30) } }, whole],
    ['and so a shell that ignores the signal', stopped({ npm: {}, dash: { shell: true, signal: 'ignores' } }, { terminal: true }), { dash: { hungUpAt: about(100, 0) } }, whole],
    ['in place of SIGINT', stopped({ npm: {}, bash: handles('idle', { shell: true, interactive: true }) }, { terminal: true, killSignal: 2 }), { npm: askedAt(100, 0), bash: { asked: [], fate: 'hung up' } }, whole],
    ['but no other member', stopped({ npm: {}, app: handles('idle 1500') }, { terminal: true }), { app: { fate: 'finished', hungUpAt: -1 } }, whole],
    ['and nobody without a terminal', stopped({ npm: {}, dash: { shell: true, signal: 'ignores' } }), { dash: killedAt(2100, 2) }],
  ],
  '6: a shell holds its children briefly, and a spent handler counts as asked': [
    ['a trap waits behind a command', stopped({ sh: handles('children', { shell: true }), command: {} }, patient), { command: askedAt(1100, 30) }, whole],
    ['a script passes the signal on', stopped({ sh: handles('children', { shell: true, forwards: true }), app: handles('idle 900') }, patient), { app: { ...finished, received: 1 } }],
    ["a trap's own work is not cut", stopped({ sh: handles('idle 200, children', { shell: true }), tidy: { bornAt: 200, does: 'idle 5000' } }, patient), { tidy: finished }],
    ['a handler that was spent', stopped({ sh: handles('children', { shell: true, forwards: true }), app: { signal: 'once', shutdown: 'idle 5000' } }, patient), { app: finished }, whole],
    ['also under a launcher that exits at once', stopped({ npm: handles('', { forwards: true }), app: { signal: 'once', shutdown: 'idle 5000' } }, patient), { app: finished }, whole],
    ['gets ours just before SIGKILL', stopped({ npm: handles('', { forwards: true }), app: { signal: 'once', shutdown: 'idle' } }), { app: { ...askedAt(1900, 2), fate: 'signalled' } }, whole],
  ],
  '7: the default grace period pauses': [
    ['while a member saves', stopped({ db: handles('save 9000') }), { db: { fate: 'finished' } }, whole],
    ['and syncs that', stopped({ db: handles('save 500, idle 400, sync 9000') }), { db: { fate: 'finished' } }, whole],
    ['also under a launcher', stopped({ tini: handles('children', { forwards: true }), db: handles('save 9000') }), { db: { fate: 'finished' } }, whole],
    ["also with 'together'", stopped({ db: handles('save 9000') }, { together: true }), { db: { fate: 'finished' } }, whole],
    ['also if the look comes late', stopped({ db: handles('save 20000') }, { lateness: 4000 }), { db: { fate: 'finished' } }, whole],
    ['and its helper waits that long', stopped({ db: handles('save 9000'), helper: {} }), { helper: askedAt(9100, 30) }, whole],
    ['and then runs on', stopped({ db: handles('save 5000, idle') }), { db: killedAt(6900, 500) }],
    ['for a minute at most', stopped({ db: handles('save') }), { db: killedAt(62_100, 2) }],
    ['not for a log', stopped({ app: handles('log') }), { app: killedAt(2100, 2) }],
    ['not for disk wait alone', stopped({ app: handles('sync') }), { app: killedAt(2100, 2) }],
    ['not for computing', stopped({ app: handles('starve') }), { app: killedAt(2100, 2) }],
    ['not for one that ignores the signal', stopped({ dd: { signal: 'ignores', does: 'save' } }), { dd: killedAt(2100, 2) }],
    ['not for one that has not had it', stopped({ app: handles('children'), dd: { does: 'save' } }), { dd: askedAt(1100, 2) }],
    ['a given one is exact', stopped({ db: handles('save') }, { gracePeriod: 2000 }), { db: killedAt(2100, 2) }],
    ['kill() waits for the leader', stopped({ app: handles('idle 9000'), helper: {} }, {}, kill), { app: { fate: 'finished' }, helper: askedAt(9100, 30) }, whole],
    ['for a minute at most, too', stopped({ app: handles('idle') }, {}, kill), { app: killedAt(62_100, 2) }],
    ['not for a shell', stopped({ sh: handles('idle', { shell: true }) }, {}, kill), { sh: killedAt(2100, 2) }],
    ['not for a leader that ignores it', stopped({ app: { signal: 'ignores' } }, {}, kill), { app: killedAt(2100, 2) }],
    ['not for the rest of the tree', stopped({ app: handles('idle 5000'), deaf: { signal: 'ignores' } }, {}, kill), { deaf: killedAt(7100) }],
    ['not after a stop()', { ...stopped({ app: handles('idle') }), orders: [{ at: 100, ...kill }, { at: 5000 }] }, { app: killedAt(7000, 2) }],
  ],
  'the clock of a timeout': [
    ['runs out', { members: { app: {} }, timeout: 2000 }, { app: askedAt(2000, 2) }, { timedOut: 'total' }],
    ['pauses while an absent host blocks the command', { members: { app: { does: 'idle 200, flood 100' } }, timeout: 2000, hostAbsent: [100, 90_000] }, { app: finished }, { timedOut: '' }],
    ['and then runs on', { members: { app: { does: 'flood' } }, timeout: 2000, hostAbsent: [100, 9100] }, { app: askedAt(10_700, 350) }],
    ['also where no read wakes the holder', { members: { app: { does: 'flood 12000, idle' } }, timeout: 80_000, hostAbsent: [9500, 10_020], hostsOwn: true }, { app: askedAt(80_400, 200) }],
    ['does not pause for a slow reader', { members: { app: { does: 'flood' } }, timeout: 2000, readerPause: 200 }, { app: askedAt(2000, 2) }],
    ['nor for an absent host that blocks nothing', { members: { app: { does: 'print' } }, timeout: 2000, hostAbsent: [0, 9000] }, { app: askedAt(2000, 2) }],
    ['counts from the last output, if it is for idleness', { members: { app: { does: 'print 3000, idle' } }, idleTimeout: 1000 }, { app: askedAt(4000) }, { timedOut: 'idle' }],
    ['which a blocked command is not', { members: { app: { does: 'flood 100' } }, idleTimeout: 1000, hostAbsent: [0, 9000] }, { app: finished }],
    ['nor one that was looked at late', { members: { app: { does: 'idle 1100, print 100' } }, idleTimeout: 1000, lateness: 5000 }, { app: finished }],
  ],
  'a new timeout': [
    ['counts from its order', retimed({ 1500: 3000 }, { timeout: 2000 }), { app: askedAt(4500, 2) }, { timedOut: 'total of 3000' }],
    ['may be sooner', retimed({ 500: 100 }, { timeout: 9000 }), { app: askedAt(600, 2) }, { timedOut: 'total of 100' }],
    ['may be the first', retimed({ 500: 1000 }), { app: askedAt(1500, 2) }],
    ['of zero lifts the limit', retimed({ 500: 0 }, { timeout: 2000 }, 'idle 9000'), { app: finished }, { timedOut: '' }],
    ['yields to a later one', retimed({ 100: 500, 200: 0, 5000: 700 }), { app: askedAt(5700, 2) }, { timedOut: 'total of 700' }],
    ['is obeyed if it is seen along with the old limit', retimed({ 2000: 500 }, { timeout: 2000 }), { app: askedAt(2500, 2) }],
    ['changes nothing in a stop', { ...retimed({ 2100: 50 }, { timeout: 2000 }), members: { app: handles('idle') } }, { app: killedAt(4000, 2) }, { timedOut: 'total' }],
    ['leaves idleness its own limit', retimed({ 500: 9000 }, { idleTimeout: 1000 }), { app: askedAt(1000) }, { timedOut: 'idle' }],
    ['applies to leftovers', leaving({ does: 'compute' }, { orders: [{ at: 900, setTimeout: 1000 }] }), { leftover: askedAt(1900) }, { cut: ['leftover'] }],
    ['pauses while an absent host blocks the command', retimed({ 50: 2000 }, { hostAbsent: [100, 9100] }, 'flood'), { app: askedAt(10_750, 350) }],
    ['gains nothing from a pause before it', retimed({ 1000: 0, 5000: 100 }, { timeout: 2000, hostAbsent: [100, 3000] }, 'flood 500, idle'), { app: askedAt(5100, 2) }],
  ],
};
