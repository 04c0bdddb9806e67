import { invalidType, outOfRange } from '../errors/index.js';
import { type OutputReader, OutputStore, Outputs } from '../output/index.js';
import type { RunPlan } from '../run/index.js';
import type { JobText } from './types.js';

/** What a job has printed, for any number of readers. */
export class Transcript {
  /** Each gets all new text, whatever is kept of it. */
  readonly listeners = new Set<(text: string) => void>();
  readonly outputs: Outputs;
  readonly #both: OutputStore;
  readonly #onOutput: RunPlan['onOutput'];

  constructor(plan: RunPlan) {
    this.outputs = new Outputs(plan, 'tail', this.#announce);
    this.#both = plan.options.mergeOutput
      ? this.outputs.stdout
      : new OutputStore(plan.maxOutput, 0, plan.encoding);
    this.#onOutput = plan.onOutput;
  }

  get end(): number {
    return this.#both.end;
  }

  checkCursor(name: string, cursor: unknown): void {
    if (typeof cursor !== 'number') throw invalidType(name, 'of type number', cursor);
    if (Number.isInteger(cursor) && cursor >= 0 && cursor <= this.end) return;
    throw outOfRange(name, `a cursor of this job, from 0 to ${this.end}`, cursor);
  }

  read(from: number): JobText {
    const { text, missedBytes } = this.#both.read(from);
    return { text, cursor: this.end, missedBytes };
  }

  readonly #announce: OutputReader = (stream, characters, decode) => {
    if (this.#both !== this.outputs[stream]) this.#both.add(characters);
    if (this.listeners.size === 0 && !this.#onOutput) return;
    const text = decode();
    for (const listener of this.listeners) listener(text);
    this.#onOutput?.(text, stream);
  };
}
