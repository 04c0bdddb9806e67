import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorShape } from '../observe.mjs';
import { writeScript } from './support.mjs';

// Exits once so many bytes wait in its input. The number is Linux's FIONREAD.
const UNTIL_QUEUED = `do { select undef, undef, undef, 0.01; ioctl STDIN, 0x541B, $count = pack 'i' }
  until unpack('i', $count) == $ARGV[0]`;

function shape({ error, pid, ...result }) {
  return { ...result, pid: Math.sign(pid), error: error && errorShape(error) };
}

const sh = (api, script, options) => shape(api.spawnSync('sh', ['-c', script], options));

function outcome(call) {
  try {
    return call();
  } catch (error) {
    // Node makes a failure to start its own `error`.
    return { ...shape(errorShape(error)), error: error.error === error };
  }
}

export const blocking = {
  'output and status': (api) => sh(api, 'echo out; echo err >&2; exit 7'),
  'death by a signal': (api) => sh(api, 'echo out; kill -USR2 $$'),
  'the pid is the command’s': (api) => {
    const { pid, stdout } = api.spawnSync('sh', ['-c', 'echo $$'], {});
    return Number(stdout) === pid;
  },
  'cwd, env, argv0 and shell': (api, dir) => [
    sh(api, 'pwd; echo $0 $A', { cwd: dir, env: { A: 1 }, argv0: 'other' }),
    shape(api.spawnSync('echo $((1 + 2))', [], { shell: '/bin/bash' })),
  ],
  encodings: (api) =>
    ['utf8', 'hex', 'buffer', null, undefined].map((encoding) => sh(api, 'echo é', { encoding })),
  'input of every kind': (api) => {
    const { buffer } = Uint8Array.from([1, 2, 3, 4, 5, 6]);
    const inputs = [
      'é',
      '',
      Buffer.from('b'),
      new Uint16Array(buffer, 2, 1),
      new DataView(buffer, 1),
    ];
    return [
      ...inputs.map((input) => sh(api, 'cat', { input })),
      sh(api, 'cat', { input: '6869', encoding: 'hex' }),
      sh(api, 'cat', { input: 'lost', stdio: ['ignore', 'pipe', 'pipe'] }),
    ];
  },
  'megabytes in and out at once': (api) => {
    const input = Buffer.alloc(3_000_000, 'abc');
    const { stdout, error } = api.spawnSync('cat', [], { input, maxBuffer: Infinity });
    return [stdout.equals(input), error];
  },
  'much input that is never read': (api) => sh(api, 'exit 3', { input: Buffer.alloc(8_000_000) }),
  '100 KB of input that are never read': (api) =>
    shape(api.spawnSync('perl', ['-e', UNTIL_QUEUED, 100_000], { input: Buffer.alloc(100_000) })),
  'extra pipes, with a gap': (api) =>
    sh(api, 'echo three >&3; echo five >&5; ls /proc/$$/fd', {
      stdio: ['pipe', 'pipe', 'ignore', 'pipe', null, 'pipe'],
    }),
  'descriptors, and no pipes at all': (api, dir) => {
    const file = openSync(join(dir, 'out'), 'w');
    const results = [
      sh(api, 'echo kept', { stdio: ['ignore', file, process.stderr] }),
      sh(api, 'echo lost', { stdio: 'ignore' }),
    ];
    closeSync(file);
    return [results, readFileSync(join(dir, 'out'), 'utf8')];
  },
  'it waits for a descendant that holds the output': (api) =>
    sh(api, '(sleep 0.1; echo late) & echo early'),
  'commands that cannot start': (api, dir) =>
    ['procguard-absent', writeScript(join(dir, 'plain'), '', 0o644), '/dev/null/x'].map((file) =>
      shape(api.spawnSync(file, ['x'], {})),
    ),
  timeout: (api) =>
    [undefined, 'SIGKILL', 1].map((killSignal) =>
      shape(api.spawnSync('sleep', ['60'], { timeout: 20, killSignal })),
    ),
  'a timeout that is not reached': (api) => sh(api, 'echo soon', { timeout: 60_000 }),
  'maxBuffer counts both outputs': (api) =>
    sh(api, 'printf 123 >&2; sleep 0.1; printf 456; exec sleep 60', { maxBuffer: 5 }),
  'maxBuffer, exactly, by default and undefined': (api) => {
    const zeros = (count, options) => {
      const { error, stdout } = api.spawnSync('head', ['-c', count, '/dev/zero'], options);
      return error?.code ?? stdout.length;
    };
    return [zeros(2 ** 20, {}), zeros(2 ** 20 + 1, {}), zeros(2 ** 21, { maxBuffer: undefined })];
  },
  execSync: (api) =>
    ['echo yes', 'echo out; echo why >&2; exit 3', 'kill $$'].flatMap((command) =>
      ['utf8', undefined].map((encoding) =>
        outcome(() => api.execSync(command, { encoding, stdio: 'pipe' })),
      ),
    ),
  execFileSync: (api) => [
    outcome(() => api.execFileSync('echo', ['a b'], {})),
    outcome(() => api.execFileSync('false', ['x'], { argv0: 'other' })),
    outcome(() => api.execFileSync('procguard-absent', ['x'], {})),
    outcome(() => api.execFileSync('sleep', ['60'], { timeout: 20 })),
  ],
};
