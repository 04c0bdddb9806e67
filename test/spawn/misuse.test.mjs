import node from 'node:child_process';
import { inspect } from 'node:util';
import procguard from 'procguard';
import { expect, test } from 'vitest';

function thrownBy(call) {
  try {
    call();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown');
}

const nodeRefuses = [
  ['spawn'],
  ['spawn', ''],
  ['spawn', 'a\0b'],
  ['spawn', 'true', 'args'],
  ['spawn', 'true', ['a\0']],
  ['spawn', 'true', [], null],
  ['spawn', 'true', [], []],
  ...[
    { cwd: 1 },
    { cwd: 'a\0' },
    { cwd: new URL('data:,') },
    { detached: 1 },
    { uid: 1.5 },
    { gid: '0' },
    { shell: 1 },
    { shell: 'a\0' },
    { argv0: 1 },
    { windowsHide: 1 },
    { env: { A: 'b\0' } },
    { env: { 'A\0': 'b' } },
    { timeout: -1 },
    { timeout: 1.5 },
    { signal: {} },
    { killSignal: 'SIGNOTHING' },
    { killSignal: 0 },
    { killSignal: true },
    { serialization: 'xml' },
    { stdio: 'other' },
    { stdio: 5 },
    { stdio: ['other'] },
    { stdio: [{}] },
    { stdio: ['ipc', 'ipc'] },
    { cwd: '/dev/null' },
  ].map((options) => ['spawn', 'true', options]),
  ['spawn', 'true', ['x'.repeat(2 ** 20)]],
  ['fork', 1],
  ['fork', 'module', 'args'],
  ['fork', 'module', [], 1],
  ['fork', 'module', { stdio: ['pipe'] }],
  ['fork', 'module', { stdio: 'other' }],
  ['fork', 'module', { execArgv: ['a\0'] }],
  ['exec', 1],
  ['exec', 'true', { maxBuffer: -1 }],
  ['exec', 'true', {}, 'callback'],
  ['execFile', 'true', 'args'],
  ['execFile', 'true', [], 'options'],
  ['execFile', 'true', [], []],
  ['spawnSync'],
  ['spawnSync', 'true', 'args'],
  ...[
    { input: 1 },
    { timeout: -1 },
    { maxBuffer: -1 },
    { maxBuffer: Number.NaN },
    { killSignal: 'SIGNOTHING' },
    { stdio: 'other' },
    { stdio: ['ipc'] },
    { shell: 1 },
  ].map((options) => ['spawnSync', 'true', options]),
  ['execSync', 1],
  ['execSync', 'a\0'],
  ['execFileSync', 'true', 'args'],
  ['execFileSync', 'true', [], 'options'],
];

test.for(
  nodeRefuses.map((call) => [inspect(call, { maxStringLength: 20, breakLength: 200 }), call]),
)('refused as Node refuses it: %s', ([, [name, ...parameters]]) => {
  const shape = (error) => {
    const { name: kind, code, syscall } = error;
    return { kind, code, syscall, showsCode: `${error}`.includes(code) };
  };
  expect(shape(thrownBy(() => procguard[name](...parameters)))).toEqual(
    shape(thrownBy(() => node[name](...parameters))),
  );
  expect(procguard.reaper.list()).toEqual([]);
});

test.for([
  [{ gracePeriod: -1 }, RangeError, /gracePeriod.*from 0.*Received -1/],
  [{ gracePeriod: '1' }, TypeError, /gracePeriod.*number.*Received type string/],
  [{ containment: 'cgroup' }, TypeError, /containment.*'tree', 'group'.*'cgroup'/],
  [{ terminal: true }, TypeError, /terminal.*'none', 'inherit'.*true/],
  [
    { leftovers: 'wait' },
    TypeError,
    /leftovers.*'stop', 'keep-daemons', 'keep', 'release'.*'wait'/,
  ],
  [{ label: 1 }, TypeError, /label.*string.*number/],
  [{ disclaim: 1 }, TypeError, /disclaim.*boolean.*number/],
  [{ containment: 'group', terminal: 'inherit' }, TypeError, /terminal.*'group'.*'inherit'/],
])('%o names the option, what was expected and what came', ([options, kind, message]) => {
  const error = thrownBy(() => procguard.spawn('true', options));
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toMatch(message);
});
