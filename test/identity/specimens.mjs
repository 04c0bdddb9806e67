// Real processes to examine. It needs no test runner, so scenarios and benchmarks use it too.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { untilGone } from '../helpers/processes.mjs';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

/** Compiles sources, given from the project's root, unless that has been done for their content. */
export function compile(compiler, sources, flags = [], included = []) {
  const hash = createHash('sha256');
  for (const source of [...sources, ...included])
    hash.update(readFileSync(join(projectRoot, source)));
  const directory = join(projectRoot, 'build', 'specimens', hash.digest('hex').slice(0, 16));
  const program = join(directory, basename(sources[0]).replace(/\.\w+$/, ''));
  if (existsSync(program)) return program;
  mkdirSync(directory, { recursive: true });
  const draft = `${program}.${process.pid}`;
  execFileSync(compiler, [...sources, ...flags, '-o', draft], { cwd: projectRoot });
  renameSync(draft, program);
  return program;
}

let specimen;

export function specimenProgram() {
  specimen ??= compile('cc', ['test/identity/fixtures/specimen.c'], ['-pthread']);
  return specimen;
}

/**
 * Starts a mode of specimen.c as the leader of a session, and waits until it is ready. `others` are
 * the pids that it printed. `end` lets all its processes go.
 */
export async function launch(args = ['plain'], { file = specimenProgram(), ...options } = {}) {
  const stdio = ['ignore', 'pipe', 'inherit', 'pipe'];
  const child = spawn(file, args.map(String), { detached: true, stdio, ...options });
  await once(child, 'spawn');
  const exited = new Promise((resolve) =>
    child.on('exit', (code, signal) => resolve(signal ?? code)),
  );
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const others = (await lines.next()).value.split(' ').filter(Boolean).map(Number);
  const lifeline = child.stdio[3];
  return {
    child,
    pid: child.pid,
    others,
    /** The signal that ended it, or its exit code. */
    exited,
    /** Has the `exec` mode go on, and waits for the new program. */
    async exec() {
      lifeline.write('x');
      await lines.next();
    },
    async end() {
      lifeline.destroy();
      // A caller that has given up root may not wake it.
      child.once('error', () => {}).kill('SIGCONT');
      await exited;
    },
  };
}

/** As `launch`, and the test fails unless its processes are gone after its end. */
export async function start(context, args, options) {
  const started = await launch(args, options);
  context.onTestFinished(async () => {
    await started.end();
    await untilGone(...started.others);
  });
  return started;
}

/** The state letter in /proc. */
export function stateOf(pid) {
  return readFileSync(`/proc/${pid}/stat`, 'latin1').match(/.*\) (\S)/s)[1];
}

export function pidsOf(processes) {
  return sorted(processes.map(({ pid }) => pid));
}

export function sorted(pids) {
  return [...pids].sort((a, b) => a - b);
}
