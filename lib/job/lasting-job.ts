import { Capture } from '../capture/index.js';
import { Outputs } from '../output/index.js';
import { plainFilters, type RunPlan } from '../run/index.js';
import type { StewardTree } from '../steward/index.js';
import { RunningJob } from './job.js';
import { Recorder } from './recorder.js';
import type { LastingJob } from './types.js';

/** `attach` resolves once the tree has told all that has happened so far. */
export async function followJob(
  plan: RunPlan,
  tree: StewardTree,
  action: LastingJob['action'],
  attach: () => Promise<void>,
): Promise<LastingJob> {
  const recorder = new LastingRecorder(plan, tree);
  const capture = new Capture(plan, recorder);
  const guard = capture.follow((listener) => tree.guard(plan.settings.label, listener));
  recorder.follow(guard);
  try {
    await attach();
  } catch (error) {
    tree.close();
    throw error;
  }
  return new AttachedJob([capture, guard, recorder], tree, action);
}

class AttachedJob extends RunningJob implements LastingJob {
  readonly action: LastingJob['action'];
  readonly #tree: StewardTree;

  constructor(
    parts: ConstructorParameters<typeof RunningJob>,
    tree: StewardTree,
    action: LastingJob['action'],
  ) {
    super(...parts);
    this.action = action;
    this.#tree = tree;
  }

  detach(): void {
    this.#tree.detach();
  }

  override release(): void {
    this.#tree.liftLease();
    this.detach();
  }

  override [Symbol.dispose](): void {
    this.detach();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.detach();
  }
}

/** The steward writes the log. */
class LastingRecorder extends Recorder {
  readonly #tree: StewardTree;
  #hasOldOutput = false;

  constructor(plan: RunPlan, tree: StewardTree) {
    super(plan, undefined);
    this.#tree = tree;
  }

  override event(event: Parameters<Recorder['event']>[0]): void {
    this.#hasOldOutput ||= event.isOld !== undefined;
    super.event(event);
  }

  // The file of both streams does not say which is which.
  protected override outputsForResult(): Outputs {
    const { maxOutput, encoding, options, settings } = this.plan;
    if (options.mergeOutput || settings.pseudoTerminal || !this.#hasOldOutput) {
      return super.outputsForResult();
    }
    const filters = options.plain ? plainFilters(undefined) : undefined;
    const outputs = new Outputs({ maxOutput, encoding, filters }, 'tail');
    let total = 0;
    for (const [index, stream] of (['stdout', 'stderr'] as const).entries()) {
      total += this.#tree.replayStream(stream, ({ output, missedBytes }) => {
        if (missedBytes) outputs[stream].skip(missedBytes);
        if (output) outputs.add(index + 1, output as Buffer);
      });
    }
    // A file is gone or short, so what this host has heard is more complete.
    if (total < this.#tree.cursor) return super.outputsForResult();
    outputs.flush();
    return outputs;
  }
}
