import { Capture, type CaptureSink, type Ending, isStream } from '../capture/index.js';
import { invalidType, ProcguardError } from '../errors/index.js';
import type { Guard } from '../guard/index.js';
import { Outputs } from '../output/index.js';
import { plainFilters } from './plain.js';
import { planRun, RUN, type RunPlan } from './plan.js';
import { toResult } from './result.js';
import type { RunOptions, RunPromise, RunResult, WithBytes, WithText } from './types.js';

type AnyResult = RunResult<string | Buffer>;
type Args = readonly string[] | undefined;

/**
 * Runs a command to its end. It always settles, and stops what the command leaves, but for its
 * daemons. Every outcome is a result: it rejects only on misuse, or with `check: true`.
 */
export function run(file: string, options: WithBytes): RunPromise<Buffer>;
export function run(file: string, args: Args, options: WithBytes): RunPromise<Buffer>;
export function run(file: string, args?: Args, options?: WithText): RunPromise;
export function run(file: string, options: WithText): RunPromise;
export function run(file: string, options: RunOptions): RunPromise<string | Buffer>;
export function run(file: string, args?: Args, options?: RunOptions): RunPromise<string | Buffer>;
export function run(file: string, args?: unknown, options?: unknown): RunPromise<string | Buffer> {
  return runPlanned(() => planRun(file, args, options, RUN));
}

/** `run`, blocking. It throws where that rejects. */
export function runSync(file: string, options: WithBytes): RunResult<Buffer>;
export function runSync(file: string, args: Args, options: WithBytes): RunResult<Buffer>;
export function runSync(file: string, args?: Args, options?: WithText): RunResult;
export function runSync(file: string, options: WithText): RunResult;
export function runSync(file: string, options: RunOptions): AnyResult;
export function runSync(file: string, args?: Args, options?: RunOptions): AnyResult;
export function runSync(file: string, args?: unknown, options?: unknown): AnyResult {
  const plan = planRun(file, args, options, RUN);
  if (isStream(plan.input)) {
    throw invalidType('options.input', 'of type string or an instance of Uint8Array', plan.input);
  }
  const outputs = outputsFor(plan);
  return conclude(plan, outputs, new Capture(plan, sinkInto(outputs)).block());
}

/** What `makePlan` throws is a rejection. */
export function runPlanned(makePlan: () => RunPlan): RunPromise<string | Buffer> {
  let onStart!: (guard: Guard | undefined) => void;
  const started = new Promise<Guard | undefined>((announce) => {
    onStart = announce;
  });
  const result = new Promise<AnyResult>((resolve, reject) => {
    const settleWith = (produce: () => AnyResult): void => {
      onStart(undefined);
      try {
        resolve(produce());
      } catch (error) {
        reject(error);
      }
    };
    try {
      const plan = makePlan();
      const outputs = outputsFor(plan);
      const capture: Capture = new Capture(plan, {
        ...sinkInto(outputs),
        event: (event) => event.started && onStart(capture.guard),
        settled: (ending) => settleWith(() => conclude(plan, outputs, ending)),
      });
      capture.start('background');
    } catch (misuse) {
      onStart(undefined);
      reject(misuse);
    }
  });
  return Object.assign(result, { started });
}

function outputsFor(plan: RunPlan): Outputs {
  const { onOutput, maxOutput, encoding } = plan;
  const filters = plan.options.plain ? plainFilters(plan.settings.pseudoTerminal) : undefined;
  return new Outputs(
    { maxOutput, encoding, filters },
    'head and tail',
    onOutput && ((stream, _, text) => onOutput(text(), stream)),
  );
}

function sinkInto(outputs: Outputs): CaptureSink {
  return {
    output: (slot, bytes) => outputs.add(slot, bytes),
    flush: () => outputs.flush(),
  };
}

function conclude(plan: RunPlan, outputs: Outputs, ending: Ending): AnyResult {
  // A callback that throws is the caller's bug. It is reported, now that the tree is gone.
  if (ending.thrown) throw ending.thrown[0];
  const result = toResult(plan, ending, outputs);
  outputs.release();
  if (result.ok || !plan.options.check) return result;
  const cause = result.error && { cause: result.error };
  const error = new ProcguardError('ERR_PROCGUARD_COMMAND_FAILED', result.reason as string, cause);
  throw Object.assign(error, { result });
}
