import { AsyncResource } from 'node:async_hooks';
import type { StringDecoder } from 'node:string_decoder';
import { Capture } from './capture.js';
import type { RunPlan } from './plan.js';
import type { OutputStream, RunResult } from './types.js';

type Kept = Pick<RunResult<string | Buffer>, 'stdout' | 'stderr' | 'droppedBytes'>;

/** Both streams of a command: what is kept of them, and what `onOutput` gets. */
export class Outputs {
  readonly #plan: RunPlan;
  readonly #captures: Record<OutputStream, Capture>;
  readonly #onOutput: RunPlan['options']['onOutput'];
  readonly #decoders = new Map<OutputStream, StringDecoder>();

  constructor(plan: RunPlan) {
    this.#plan = plan;
    // The addon's events come outside the caller's async context.
    const { onOutput } = plan.options;
    this.#onOutput = onOutput && AsyncResource.bind(onOutput.bind(plan.options));
    const capture = (): Capture => new Capture(plan.maxOutput, plan.encoding);
    this.#captures = { stdout: capture(), stderr: capture() };
  }

  /** Throws what `onOutput` throws. */
  add(stream: OutputStream, bytes: Uint8Array): void {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const text = this.#onOutput && this.#decoder(stream).write(chunk);
    this.#captures[stream].add(chunk);
    if (text) this.#onOutput?.(text, stream);
  }

  /** Passes on the start of a character that never got its end. Throws what `onOutput` throws. */
  flush(): void {
    for (const [stream, decoder] of this.#decoders) {
      const text = decoder.end();
      if (text) this.#onOutput?.(text, stream);
    }
  }

  kept(): Kept {
    const stdout = this.#captures.stdout.finish();
    const stderr = this.#captures.stderr.finish();
    return {
      stdout: stdout.output,
      stderr: stderr.output,
      droppedBytes: stdout.dropped + stderr.dropped,
    };
  }

  #decoder(stream: OutputStream): StringDecoder {
    const { StringDecoder } =
      require('node:string_decoder') as typeof import('node:string_decoder');
    const { encoding } = this.#plan;
    const decoder =
      this.#decoders.get(stream) ?? new StringDecoder(encoding === 'buffer' ? 'utf8' : encoding);
    this.#decoders.set(stream, decoder);
    return decoder;
  }
}
