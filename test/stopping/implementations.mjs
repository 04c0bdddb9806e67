// Every way in which a tree is stopped, and how a scenario is run against one.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { isAlive, until, untilGone } from '../helpers/processes.mjs';
import { product, sample } from '../helpers/tiers.mjs';
import { checkOutcome } from './scenarios.mjs';

// The traits. asks: a polite signal comes first. orders: it goes parents first. leavesGroup: a
// member that leaves the leader's group is followed. names: the report lists every member.
const FULL = ['posix', 'asks', 'orders', 'leavesGroup', 'names'];
const IN_GROUP = ['posix', 'asks', 'orders', 'names'];

const ON_POSIX = {
  'a keeper': { holder: 'keeper', traits: FULL },
  'a keeper whose host is killed': { holder: 'keeper', ending: 'SIGKILL', traits: FULL },
  "the host's own group": { holder: 'group', traits: IN_GROUP },
  'an adopted tree': { holder: 'adopted', traits: FULL },
  'a dying host': { holder: 'adopted', ending: 'SIGTERM', traits: FULL },
  'a dying host, by group': { holder: 'group', ending: 'SIGTERM', traits: IN_GROUP },
  stopProcess: { holder: 'nobody', traits: FULL },
  'a ledger': { holder: 'ledger', traits: FULL },
  'no addon': {
    holder: 'group',
    env: { PROCGUARD_BINARIES: 'nowhere' },
    traits: ['posix', 'asks'],
  },
};

const FALLBACKS = {
  'a keeper that is no subreaper': {
    holder: 'keeper',
    env: { PROCGUARD_DISABLE: 'subreaper' },
    traits: FULL,
  },
  'stopProcess on an old kernel': {
    holder: 'nobody',
    env: { PROCGUARD_DISABLE: 'pidfd,children-file' },
    traits: FULL,
  },
};

// A request there is a console event, which these members cannot share with their leader. The
// portable suite has tests of its own for that.
const ON_WINDOWS = {
  'a job': { holder: 'keeper', traits: ['asks', 'leavesGroup', 'names'] },
  'a job whose host is killed': { holder: 'keeper', ending: 'SIGKILL', traits: ['leavesGroup'] },
  stopProcess: { holder: 'nobody', traits: ['leavesGroup', 'names'] },
  'a ledger': { holder: 'ledger', traits: ['leavesGroup', 'names'] },
};

export const IMPLEMENTATIONS = process.platform === 'win32' ? ON_WINDOWS : ON_POSIX;
export const WITH_FALLBACKS = {
  ...IMPLEMENTATIONS,
  ...(process.platform === 'linux' && FALLBACKS),
};

/** `{ title, scenario, implementation }` for each of the scenarios under each that can meet it. */
export function casesOf(implementations, scenarios) {
  const cells = product(Object.keys(implementations), scenarios).filter(([name, { needs = [] }]) =>
    needs.every((need) => implementations[name].traits.includes(need)),
  );
  return sample(cells).map(([name, scenario]) => ({
    title: `stopped by ${name}: ${scenario.title}`,
    scenario,
    implementation: implementations[name],
  }));
}

const fixture = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const count = ({ children = [] }) => children.reduce((sum, child) => sum + count(child), 1);

export async function runScenario(scenario, { holder, ending, env, traits }, directory) {
  const log = join(directory, 'log');
  writeFileSync(log, '');
  const lines = () =>
    readFileSync(log, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => line.split(' '));
  const started = () => lines().filter(([, event]) => event === 'up');
  const pids = () => started().map(([, , pid]) => Number(pid));
  const pidOf = (member) => Number(started().find(([name]) => name === member)?.[2]);

  const { tree, script, suspended, options } = scenario;
  const member = [
    process.execPath,
    fixture('member.cjs'),
    log,
    JSON.stringify({ name: 'leader', ...tree }),
  ];
  const [file, ...args] = script ? ['sh', '-c', script, log, ...member] : member;
  const task = { holder, ending, file, args, options, dir: join(directory, 'ledger') };
  const host = spawn(process.execPath, [fixture('host.mjs'), JSON.stringify(task)], {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, ...env },
  });
  const hostEnded = Promise.all([text(host.stdout), once(host, 'exit')]);
  try {
    await until(() => started().length === count(tree) + (script ? 1 : 0), 'the tree runs');
    const members = pids();
    assert.deepEqual(members.filter(isAlive), members);
    if (suspended) process.kill(pidOf(suspended), 'SIGSTOP');
    host.stdin.end();
    const [output] = await hostEnded;
    if (ending) await until(() => !pids().some(isAlive), 'the tree has ended');
    assert.deepEqual(pids().filter(isAlive), []);
    const events = lines().flatMap(([name, event]) => (event === 'up' ? [] : `${name} ${event}`));
    checkOutcome(scenario, traits, {
      members,
      events,
      report: ending ? undefined : JSON.parse(output),
    });
  } finally {
    const everybody = pids();
    host.kill('SIGKILL');
    if (suspended && isAlive(pidOf(suspended))) process.kill(pidOf(suspended), 'SIGCONT');
    rmSync(log);
    await untilGone(...everybody);
  }
}
