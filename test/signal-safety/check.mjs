// Follows every call that a signal handler, or a child before its exec, can make. It reads the
// object files of `npm run build:native`, on Linux.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/lib/places.mjs';
import { INDIRECT, pathsToImports, readCallGraph } from './call-graph.mjs';

const ENTRY_POINT = /\w\(int, siginfo_t\*, void\*\)$|::runInChild\(\)$/;

const SAFE = new Set(
  [
    // Listed in signal-safety(7).
    '_exit access chdir clock_gettime close dup2 execve fcntl fstat getpgrp getpid kill memchr',
    'memcmp memcpy memmove memset open openat poll pthread_sigmask raise read send setgid setpgid',
    'setsid setuid sigaction sigaddset sigemptyset sigismember strlen tcsetpgrp write',
    // Bare system calls, and errno.
    'fstatfs getpgid ioctl nanosleep pread setgroups setpriority syscall __errno_location',
    // Reached only once something else has gone wrong.
    '__stack_chk_fail _Unwind_Resume std::__throw_out_of_range_fmt',
  ].flatMap((names) => names.split(' ')),
);

// It chains to the handler that it displaced, and to uv_tty_reset_mode, which libuv declares safe.
const MAY_CALL_POINTERS = /::onFatalSignal\(/;

function isSafe(path) {
  const [caller, callee] = path.slice(-2);
  if (callee === INDIRECT) return MAY_CALL_POINTERS.test(caller);
  return SAFE.has(callee.replace(/(64)?(\(.*)?$/, ''));
}

function examine(inputs) {
  const directory = mkdtempSync(join(tmpdir(), 'procguard-'));
  try {
    const library = join(directory, 'library.so');
    const flags = ['-shared', '-fPIC', '-O2', '-fvisibility=hidden', '-Wl,-Bsymbolic'];
    execFileSync('c++', [...flags, ...inputs, '-o', library], { cwd: root });
    const functions = readCallGraph(library);
    const entries = [...functions.values()].filter(({ name }) => ENTRY_POINT.test(name));
    const paths = entries.flatMap((entry) => pathsToImports(functions, entry));
    return { entries, paths, unsafe: paths.filter((path) => !isSafe(path)) };
  } finally {
    rmSync(directory, { recursive: true });
  }
}

function objectsOf(part) {
  const sources = execFileSync('node', ['scripts/native-sources.cjs', part], { cwd: root });
  const objectOf = (source) =>
    join('build/Release/obj.target', `procguard-${part}`, source.replace(/\.cc$/, '.o'));
  return String(sources).trim().split('\n').map(objectOf);
}

test('signal handlers and forked children call only what is safe there', (context) => {
  const { entries, paths, unsafe } = examine(['os', 'keeper'].flatMap(objectsOf));
  assert.deepEqual(unsafe, []);
  for (const name of ['onFatalSignal', 'noteSignal', 'runInChild']) {
    assert.ok(
      entries.some((entry) => entry.name.includes(name)),
      `${name} was not found`,
    );
  }
  const reached = new Set(paths.map((path) => path.at(-1)));
  for (const call of ['kill', 'execve']) assert.ok(reached.has(call), `${call} was not reached`);
  context.diagnostic(`${entries.length} entry points reach ${[...reached].sort().join(', ')}`);
});

test('an unsafe handler is caught', () => {
  const { unsafe } = examine(['test/signal-safety/unsafe.cc']);
  assert.deepEqual(unsafe.map((path) => path.at(-1)).sort(), [INDIRECT, 'malloc']);
});
