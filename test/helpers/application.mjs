import { fileURLToPath } from 'node:url';
import { spawn } from 'procguard';
import { childrenOf, commandLineOf, nameOf } from '../gauntlet/inspect.mjs';
import { isAlive, until } from './processes.mjs';

export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));

export function example(name) {
  return fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
}

/**
 * Starts a program that itself uses procguard. The guard around it acts only when the test is over,
 * so a failed test leaves nothing behind and a passed one owes it nothing.
 */
export function startApplication(context, file, args, options) {
  const child = spawn(file, args, { ...options, leftovers: 'keep' });
  context.onTestFinished(() => child.stop({ gracePeriod: 0 }));
  let output = '';
  let closed = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  }
  child.on('close', () => (closed = true));

  /** Resolves with the first match of `pattern` in what the program has printed. */
  async function printed(pattern) {
    await until(() => closed || pattern.test(output)).catch(() => {});
    const match = output.match(pattern);
    if (!match) throw new Error(`Expected ${pattern} in the output, which is:\n${output}`);
    return match;
  }

  /** Resolves with the exit status and all the output. */
  async function finished() {
    await until(() => closed).catch(() => {
      throw new Error(`The program, or something that holds its output, still runs:\n${output}`);
    });
    return { ...(await child.exited), output };
  }

  return { pid: child.pid, stdin: child.stdin, printed, finished };
}

function rowUnlessGone(pid, ppid) {
  try {
    return [{ pid, ppid, name: nameOf(pid), cmd: commandLineOf(pid).replaceAll('\0', ' ').trim() }];
  } catch {
    return [];
  }
}

/** The live descendants of `root` as `{ pid, ppid, name, cmd }`, read without procguard. */
export function familyOf(root) {
  return childrenOf(root)
    .flatMap((pid) => [...rowUnlessGone(pid, root), ...familyOf(pid)])
    .filter(({ pid }) => isAlive(pid));
}

export function pidsOf(processes) {
  return processes.map(({ pid }) => pid);
}
