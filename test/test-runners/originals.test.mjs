// What a test runner may replace is taken from lib/runtime, which has the originals.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { root } from '../../scripts/lib/places.mjs';

// Besides lib/runtime itself, these are programs of their own, with no test runner in their process.
const EXEMPT = /^(runtime\/|cli\/|register\/parent(-entry)?\.ts)/;
// These handle the caller's own files, and so follow the caller's `fs`.
const WITH_CALLERS_FILES = /^(ledger\/|job\/log\.ts)/;
const MODULES =
  /(?:from |require\()["'](node:(?:fs|timers|child_process|net|tty|perf_hooks)\b[^"']*)/g;
const CLOCKS =
  /\b(?:process\.(?:nextTick|hrtime|uptime)|Date\.now|new Date\(\)|performance\.now|AbortSignal\.timeout)/g;
const TIMERS =
  /(?<![.\w])(?:(?:set|clear)(?:Timeout|Interval|Immediate)|queueMicrotask)(?=\((?!.*\) \{$))/gm;

function faultsOf(file, source) {
  const compilerOptions = { target: 'esnext', module: 'esnext', removeComments: true };
  const code = ts.transpileModule(source, { compilerOptions }).outputText;
  const fromRuntime = /\{([^}]*)\} from ["'][./]*runtime\/index\.js/.exec(code)?.[1] ?? '';
  const modules = Array.from(code.matchAll(MODULES), ([, name]) => name);
  return [
    ...modules.filter((name) => !(name.startsWith('node:fs') && WITH_CALLERS_FILES.test(file))),
    ...(code.match(CLOCKS) ?? []),
    ...(code.match(TIMERS) ?? []).filter((name) => !fromRuntime.includes(name)),
  ].map((name) => `${file} takes ${name}`);
}

test('timers, clocks and the modules that reach the system come from lib/runtime', () => {
  const lib = join(root, 'lib');
  const files = readdirSync(lib, { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => file.endsWith('.ts') && !EXEMPT.test(file));
  expect(files).toContain('binding/load.ts');
  expect(files.flatMap((file) => faultsOf(file, readFileSync(join(lib, file), 'utf8')))).toEqual(
    [],
  );
});

test.for([
  ["import { statSync } from 'node:fs'; statSync('/');", ['node:fs']],
  ["require('node:timers/promises');", ['node:timers/promises']],
  ['process.nextTick(f); Date.now();', ['process.nextTick', 'Date.now']],
  ['setTimeout(() => {\n}, 1);', ['setTimeout']],
  ["import { setTimeout } from '../runtime/index.js'; setTimeout(f);", []],
  ['class Job { setTimeout(ms) {\n} }', []],
])('in %j the rule finds %j', ([source, names]) => {
  expect(faultsOf('run/a.ts', source)).toEqual(names.map((name) => `run/a.ts takes ${name}`));
});
