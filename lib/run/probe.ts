import { checkFunction, checkObject, outOfRange } from '../errors/index.js';
import { oneLine } from '../output/index.js';
import { warnOfIgnored } from '../request/index.js';
import { planRun, RUN } from './plan.js';
import { messageOf } from './reason.js';
import { runPlanned } from './run.js';
import type { RunResult, WithText } from './types.js';

const DEFAULT_TIMEOUT = 3000;
// What makes a run a probe.
const FIXED = {
  gracePeriod: 0,
  leftovers: 'stop',
  truncation: 'fail',
  check: false,
};
// With no grace period there is no polite signal.
const MOOT = ['killSignal', 'stopOrder'];

export type ProbeOptions<T> = WithText & { parse(stdout: string): T };
export type ProbeResult<T> = { ok: true; value: T } | { ok: false; reason: string };

/**
 * Asks a program a question. At `timeout` (default 3 s) its whole tree gets SIGKILL. Every failure
 * is a one-line `reason`, so that the caller can fall back; it rejects only on misuse.
 */
export async function probe<T>(
  file: string,
  args: readonly string[],
  options: ProbeOptions<T>,
): Promise<ProbeResult<Awaited<T>>> {
  if (options === undefined) checkFunction('options.parse', undefined);
  checkObject('options', options);
  const { parse, timeout = DEFAULT_TIMEOUT, disclaim = true, encoding } = options;
  checkFunction('options.parse', parse);
  if (timeout === 0)
    throw outOfRange('options.timeout', 'above 0, since a probe always has a cap', 0);
  // With no grace period, a slow filter behind the command would have no time to finish.
  const face = { ...RUN, name: 'probe()', makesTerminals: false, longestLinger: timeout };
  const fixed = { ...FIXED, encoding: (encoding as string) === 'buffer' ? 'utf8' : encoding };
  const overruled = Object.entries(fixed)
    .filter(([name, value]) => Reflect.get(options, name) !== value)
    .map(([name]) => name);
  warnOfIgnored(options, [...overruled, ...MOOT], face.name);
  const forced = { ...options, timeout, disclaim, ...fixed };
  const result = (await runPlanned(() => planRun(file, args, forced, face))) as RunResult;
  if (!result.ok) return { ok: false, reason: result.reason as string };
  const name = oneLine(file);
  try {
    return { ok: true, value: await parse(result.stdout) };
  } catch (error) {
    return { ok: false, reason: `the output of ${name} could not be parsed: ${messageOf(error)}` };
  }
}
