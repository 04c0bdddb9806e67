import type { Ending } from '../capture/index.js';
import type { Outputs } from '../output/index.js';
import type { RunPlan } from './plan.js';
import { explain } from './reason.js';
import type { RunResult } from './types.js';

type Result = RunResult<string | Buffer>;

export function toResult(plan: RunPlan, ending: Ending, outputs: Outputs): Result {
  const kept = outputs.kept();
  const { exit, error, usage, guard } = ending;
  const outcome = toOutcome(plan, ending);
  const lacksOutput = plan.truncation === 'fail' && kept.droppedBytes > 0;
  const result: Result = {
    ok: outcome === 'exited' && exit?.code === 0 && !lacksOutput && !ending.cut,
    outcome,
    exitCode: exit?.code ?? null,
    signal: exit?.signal ?? null,
    ...kept,
    durationMs: ending.durationMs,
    cleanup: ending.report,
  };
  if (ending.cut) result.outputCut = true;
  if (usage) result.usage = usage;
  if (error) result.error = error;
  if (!result.ok) result.reason = explain(plan, result, ending, outputs);
  if ((plan.leftovers === 'keep' && exit) || ending.report.kept) result.guard = guard;
  return result;
}

// Once the leader has exited, its status is the outcome, unless the leftovers were waited for.
function toOutcome({ leftovers }: RunPlan, ending: Ending): Result['outcome'] {
  const { error, exit, interruption, report } = ending;
  if (error) return 'spawn-failed';
  const waits = leftovers === 'wait';
  if (interruption && (waits || !interruption.afterExit)) return interruption.by;
  const stoppedLeftovers = !exit?.signal && report.stopped.length + report.survivors.length > 0;
  if (!exit || report.exceeded || (waits && stoppedLeftovers)) return 'aborted';
  return exit.signal ? 'signaled' : 'exited';
}
