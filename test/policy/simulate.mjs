// Runs trees in the simulator. All times are milliseconds on its clock.
//
// A member, whose first is the leader:
//   does      Its life, as phases such as 'compute 300, idle'. It exits after the last one.
//   signal    What the polite signal does: 'dies', 'ignores', 'handles', 'once', whose handler is
//             then gone, or 'sigwait', which shows none. The last three go on with `shutdown`.
//   parent, input   The names of its parent, and of the writer of its stdin, which may be 'a stranger'.
//   unread    What waits in that pipe.
//   bornAt, suspendedAt, shell, interactive, forwards, unkillable, missesHangUp
//
// A phase lasts for its number, or for ever:
//   idle; tick, with 2% of a processor; compute, with 10%; starve, runnable with none;
//   print, a line in 100 ms; flood, which blocks while the host is absent; read, a byte in 100 ms;
//   log, at 100 kB a second; save, at 2 MB; sync, in disk wait;
//   input and children, which last until those have ended.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../../scripts/lib/places.mjs';

const ETERNITY = 1e9;
const TRAITS = { s: 'shell', i: 'interactive', f: 'forwards', u: 'unkillable', m: 'missesHangUp' };

const filesIn = (folder) => readdirSync(join(root, folder)).map((file) => `${folder}/${file}`);
const SOURCES = [
  ...filesIn('native/policy'),
  ...filesIn('native/os'),
  ...filesIn('native/common').filter((file) =>
    /life_driver|members|roster|signal_process/.test(file),
  ),
  'test/policy/world.h',
  'test/policy/source.h',
  'test/policy/simulator.cc',
];

/** Builds the simulator, once for each state of its sources. `edit` may change their text. */
export function buildSimulator(edit = (_file, text) => text, flags = ['-O1']) {
  const texts = SOURCES.map((file) => edit(file, readFileSync(join(root, file), 'utf8')));
  const hash = createHash('sha256')
    .update(JSON.stringify([texts, flags]))
    .digest('hex');
  const program = join(root, 'build/specimens', `simulator-${hash.slice(0, 16)}`);
  if (existsSync(program)) return program;
  const cwd = `${program}.${process.pid}`;
  SOURCES.forEach((file, at) => {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), texts[at]);
  });
  const units = SOURCES.filter((file) => file.endsWith('.cc'));
  writeFileSync(join(cwd, 'all.cc'), units.map((file) => `#include "${file}"\n`).join(''));
  execFileSync('c++', ['-std=c++20', '-w', ...flags, '-Inative', 'all.cc', '-o', 'all'], { cwd });
  renameSync(join(cwd, 'all'), program);
  rmSync(cwd, { recursive: true });
  return program;
}

/** `[kind, length]` for each phase. */
export function phasesOf(text) {
  const phases = text ? text.split(', ').map((phase) => phase.split(' ')) : [];
  return phases.map(([kind, length = ETERNITY]) => [kind, Number(length)]);
}

const counted = (rows) => [rows.length, ...rows.flat()];

function encodeMember([name, member], names) {
  const { does = 'idle', signal = 'dies', shutdown, parent, input } = member;
  const { bornAt = 0, suspendedAt = -1, unread = 0 } = member;
  const traits = Object.keys(TRAITS).filter((letter) => member[TRAITS[letter]]);
  const writer = input === 'a stranger' ? names.length : names.indexOf(input);
  const facts = [names.indexOf(parent), writer, bornAt, suspendedAt, unread];
  const phases = [does, shutdown].flatMap((text) => counted(phasesOf(text)));
  return [name, signal, `-${traits.join('')}`, ...facts, ...phases];
}

/** A stop, or with `setTimeout` a call of that. */
function encodeOrder({ at, kill, gracePeriod = -1, setTimeout = -1 }) {
  return [at, Number(!!kill), gracePeriod, setTimeout];
}

function encode(tree) {
  const { seed = 0, lateness = 0, readerPause = 20, hostAbsent = [0, 0], orders = [] } = tree;
  const { gracePeriod = -1, timeout = 0, idleTimeout = 0, killSignal = 15 } = tree;
  const names = Object.keys(tree.members);
  const machine = [seed, lateness, tree.blind, tree.misses, !tree.uncaptured, readerPause];
  const manners = [tree.leftovers !== 'keep', tree.together, tree.terminal, tree.spares];
  const given = [
    ...machine,
    tree.hostsOwn,
    ...hostAbsent,
    ...manners,
    killSignal,
    gracePeriod,
    timeout,
    idleTimeout,
  ];
  return [
    'tree',
    ...given.map((value) => Number(value ?? 0)),
    ...counted(orders.map(encodeOrder)),
    ...counted(Object.entries(tree.members).map((member) => encodeMember(member, names))),
  ].join(' ');
}

export function ask(simulator, lines) {
  const how = { input: `${lines.join('\n')}\n`, encoding: 'utf8', maxBuffer: 2 ** 28 };
  // A broken policy may loop for ever. A limit on CPU time is the same on a busy machine.
  return execFileSync('sh', ['-c', 'ulimit -c 0; ulimit -t 50; exec "$0"', simulator], how)
    .trim()
    .split('\n')
    .map(JSON.parse);
}

/** What became of each tree, with its `members` by name. A time of -1 is never. */
export function simulate(simulator, trees) {
  return ask(simulator, trees.map(encode)).map((outcome, at) => {
    const names = Object.keys(trees[at].members);
    return {
      ...outcome,
      members: Object.fromEntries(names.map((name, n) => [name, outcome.members[n]])),
    };
  });
}
