import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { node } from './places.mjs';

/** A tree that plain `child_process` started, once all of it runs. */
export async function startUnguarded(roll, shape = {}, { file = node, extra = [] } = {}) {
  const child = spawn(file, [...roll.args(shape), ...extra], { stdio: 'ignore', detached: true });
  await roll.find(shape.name ?? 'leader');
  return child;
}

export async function outcomeOf(child) {
  const [stdout, stderr, [code, signal]] = await Promise.all([
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
    once(child, 'close'),
  ]);
  return { stdout, stderr, code, signal };
}

export function pidsOf(processes) {
  return processes.map(({ pid }) => pid).sort((a, b) => a - b);
}

export const AWKWARD_ARGUMENTS = [
  'plain',
  '',
  'two words',
  'tab\there',
  'say "hi"',
  '"',
  'back\\slash',
  'trailing slash\\',
  '\\\\"\\',
  'a&b|c>d<e',
  '" & echo injected & "',
  '^caret^^',
  '(paren);semi,comma=equals',
  'naïve 日本語',
];

/** Every member is detached from its parent, and `daemon` has lost it. */
export const STUBBORN_TREE = {
  children: [
    { name: 'deaf', onRequest: 'ignore', bare: true },
    { name: 'middle', exitCode: 0, children: [{ name: 'daemon' }] },
  ],
};
