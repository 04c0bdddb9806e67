// It needs no test runner, so benchmarks use it too.
import { createInterface } from 'node:readline';
import { compile } from '../identity/specimens.mjs';

export const MIB = 2 ** 20;

/** `[file, args]` for fixtures/hog.c. The step `map` takes the file that MAPPED names. */
export function hog(steps) {
  return [compile('cc', ['test/resources/fixtures/hog.c'], ['-pthread']), steps.split(' ')];
}

/** `[file, args]` for a script in which `$0` is that program. */
export function script(text) {
  return ['bash', ['-c', text, hog('')[0]]];
}

/** What a "say" step prints. */
export function parseSaying(line) {
  const [pid, cpuMs] = line.split(' ').map(Number);
  return { pid, cpuMs };
}

/** Returns a function that waits for the next `count` sayings. */
export function listenTo(child) {
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return async (count = 1) => {
    const sayings = [];
    while (sayings.length < count) sayings.push(parseSaying((await lines.next()).value));
    return sayings;
  };
}
