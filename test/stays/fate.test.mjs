// Who stays, as pure logic.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';
import { compile } from '../identity/specimens.mjs';

const TABLE = 'native/policy/shared_programs.h';
const FATES = ['ends', 'unsettled', 'kept', 'spared for now', 'spared', 'spared with carriers'];

/**
 * A case is `[name, traits, arguments, variable]`. The member is a daemon (d), serves with its pipes
 * (s), has only a window (w), listens on a path (l), ignores SIGHUP (i), hides its arguments (?), or
 * has made a title of them (T).
 * The rules have `shared: false` (N), `daemons` (D) or `programs: ['named']` (P), and keep daemons
 * (K) or those that ignore SIGHUP (H).
 */
function judge(cases) {
  const sources = ['test/stays/fate-driver.cc', 'native/policy/fate.cc'];
  const headers = [TABLE, 'native/policy/fate.h', 'native/os/tree_policy.h'];
  const driver = compile('c++', sources, ['-std=c++20', '-Inative'], headers);
  const lines = cases.map(([name, traits, words = [], variable = '']) =>
    [name, traits, variable, [name, ...words].join(traits.includes('T') ? ' ' : '\t')].join('\t'),
  );
  const answers = String(execFileSync(driver, { input: `${lines.join('\n')}\n` }));
  return answers
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number))
    .map(([fate, reads, isNotable]) => ({ fate: FATES[fate], reads, isNotable: isNotable === 1 }));
}

// biome-ignore format: a table
const EXAMPLES = [
  ['spared', 'git', 'd', ['gc', '--auto']],
  ['spared', 'git', 'd', ['maintenance', 'run', '--detach']],
  ['spared for now', 'git', '', ['credential-cache--daemon', '/socket']],
  ['spared for now', 'git.exe', '', ['fsmonitor--daemon', 'run', '--detach']],
  ['unsettled', 'git', '', ['gc', '--auto']],
  ['ends', 'git', '', ['fsmonitor--daemon', 'run']],
  ['ends', 'git', '', ['checkout', '--detach']],
  ['ends', 'git', 'd', ['daemon', '--detach']],
  ['ends', 'git', '', ['grep', 'credential-cache--daemon']],
  ['ends', 'git', 'd', ['commit', '-m', 'skip gc here']],
  ['ends', 'gitk', 'd', ['gc']],
  ['spared', 'tmux: server', 'd'],
  ['unsettled', 'tmux', ''],
  ['spared', 'gpg-agent', 's'],
  ['spared with carriers', 'ssh', 'dl'],
  ['ends', 'ssh', 'd', ['-fNL', '80:host:80']],
  ['unsettled', 'ssh', 'l', ['-M']],
  ['spared', 'emacs-29.1', 'd', ['--daemon=work']],
  ['ends', 'emacs', 'd', ['--batch']],
  ['spared', 'xclip', ''],
  ['ends', 'explorer', ''],
  ['spared for now', 'Google Chrome', '', ['--profile-directory=Default', 'https://localhost/--headless']],
  ['spared for now', 'chromium-browse', ''],
  ['ends', 'chrome', 'd', ['--headless=new']],
  ['ends', 'chrome', 'T', ['--lang=en', '--type=renderer']],
  ['unsettled', 'chrome', '?'],
  ['ends', 'firefox', '', ['-profile', '/own']],
  ['ends', 'firefox', '', [], 'MOZ_HEADLESS=1'],
  ['spared', 'code', 'd', ['app.js']],
  ['spared', 'Code.exe', 'w'],
  ['ends', 'code', 'd', ['tsserver.js'], 'ELECTRON_RUN_AS_NODE=1'],
  ['unsettled', 'code', ''],
  ['ends', 'postgres', 'd'],
  ['kept', 'postgres', 'dK'],
  ['kept', 'postgres', 'sK'],
  ['ends', 'notes.exe', 'wK'],
  ['ends', 'sleep', 'K'],
  ['kept', 'chrome', 'dK', ['--headless']],
  ['spared', 'tmux', 'dK'],
  ['kept', 'tmux', 'dKN'],
  ['ends', 'xclip', 'N'],
  ['kept', 'sleep', 'iH'],
  ['ends', 'sleep', 'dH'],
  ['spared', 'postgres', 'dD'],
  ['unsettled', 'postgres', 'sD'],
  ['unsettled', 'notes.exe', 'wD'],
  ['spared', 'named', 'P'],
  ['spared', 'chrome', 'dD'],
  ['spared for now', 'chrome', 'dK'],
  ['spared', 'xclip', 'P'],
];

test('examples', () => {
  const fates = judge(EXAMPLES.map(([, ...member]) => member)).map(({ fate }) => fate);
  expect(EXAMPLES.map(([, ...member], at) => [fates[at], ...member])).toEqual(EXAMPLES);
});

/** Of each entry, the first string. */
function namesInTable() {
  const source = readFileSync(join(root, TABLE), 'utf8').replace(/"\s+"/g, '');
  return [...source.matchAll(/^ +\{"([^"]+)"/gm)].flatMap(([, names]) => names.split('|'));
}

const traitsOf = (letters) => fc.subarray([...letters]).map((chosen) => chosen.join(''));
const words = fc.array(fc.constantFrom('gc', '--daemon', 'fork-server', '--headless', 'x', '-'));
const sample = (...fields) => fc.sample(fc.tuple(...fields), { seed: 1, numRuns: 2000 });

test('of a program that is not in the table nothing is read, and it ends', () => {
  const strangers = fc.stringMatching(/^[a-z]{0,9}\d$/);
  for (const verdict of judge(sample(strangers, traitsOf('dswli'), words))) {
    expect(verdict).toEqual({ fate: 'ends', reads: 0, isNotable: false });
  }
});

test('options only add to who is spared, and nobody is spared whose name says not', () => {
  const names = fc.constantFrom('named', 'other', ...namesInTable());
  const cases = sample(names, traitsOf('dswli?'), words, traitsOf('DPKH'));
  const plain = judge(cases.map((member) => member.slice(0, 3)));
  const wider = judge(cases.map(([name, traits, args, rules]) => [name, traits + rules, args]));
  const isSpared = ({ fate }) => fate.startsWith('spared');
  expect(plain.filter(isSpared).length).toBeGreaterThan(100);
  expect(cases.filter((_, at) => isSpared(plain[at]) && !isSpared(wider[at]))).toEqual([]);
  expect([...plain, ...wider].filter((one) => isSpared(one) && !one.isNotable)).toEqual([]);
});

test('the docs print the table', () => {
  const page = readFileSync(join(root, 'docs/what-stays.md'), 'utf8');
  const firstCells = [
    ...page
      .split('## Shared programs')[1]
      .split('\n## ')[0]
      .matchAll(/^\|(.*?)\|/gm),
  ];
  const printed = firstCells.flatMap(([, cell]) => cell.match(/(?<=`)[^`,]+(?=`)/g) ?? []);
  expect(new Set(printed.filter((name) => name.trim()))).toEqual(new Set(namesInTable()));
});
