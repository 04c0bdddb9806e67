import type { TerminalSize } from '../binding/index.js';
import { invalidType, outOfRange } from '../errors/index.js';
import { asString, type OutputReader, OutputStore, Outputs } from '../output/index.js';
import { checkIsForText, checkPlain, plainFilters, type RunPlan } from '../run/index.js';
import { checkFields } from './fields.js';
import { LEAD_IN, Replay } from './replay.js';
import { shorten } from './shorten.js';
import type { JobReadOptions, JobText } from './types.js';

const READ_OPTIONS = ['plain', 'maxLength'];

/** What a job has printed, for any number of readers. */
export class Transcript {
  /** Each gets all new text, whatever is kept of it. */
  readonly listeners = new Set<(text: string) => void>();
  /** What the result is made of. */
  readonly outputs: Outputs;
  readonly #plan: RunPlan;
  readonly #filters: ReturnType<typeof plainFilters> | undefined;
  /** Both streams, as they came. */
  readonly #both: OutputStore;
  readonly #replay: Replay;

  constructor(plan: RunPlan) {
    const { maxOutput, encoding, options } = plan;
    const terminal = plan.settings.pseudoTerminal;
    const filters = options.plain ? plainFilters(terminal) : undefined;
    const isStdoutAll = options.mergeOutput && !filters;
    const leadIn = isStdoutAll ? LEAD_IN : 0;
    this.outputs = new Outputs({ maxOutput, encoding, leadIn, filters }, 'tail', this.#announce);
    this.#both = isStdoutAll
      ? this.outputs.stdout
      : new OutputStore(maxOutput, 0, encoding, LEAD_IN);
    this.#replay = new Replay(this.#both, asString(encoding), terminal);
    this.#filters = filters;
    this.#plan = plan;
  }

  get end(): number {
    return this.#both.end;
  }

  checkCursor(name: string, cursor: unknown): void {
    if (typeof cursor !== 'number') throw invalidType(name, 'of type number', cursor);
    if (Number.isInteger(cursor) && cursor >= 0 && cursor <= this.end) return;
    throw outOfRange(name, `a cursor of this job, from 0 to ${this.end}`, cursor);
  }

  /** Without `options` it is the text as it came. In them, `plain` defaults to the job's own. */
  read(from: number, options: JobReadOptions = { plain: false }): JobText {
    const { plain = this.#filters !== undefined, maxLength } = this.#checked(options);
    const { text, missedBytes } = (plain ? this.#replay : this.#both).read(from);
    return { text: shorten(text, maxLength ?? text.length), cursor: this.end, missedBytes };
  }

  /** So many bytes will never come. */
  skip(count: number): void {
    this.outputs.flush();
    for (const store of new Set([this.outputs.stdout, this.#both])) store.skip(count);
  }

  /** Output from here on is for a terminal of this size. */
  resize(size: TerminalSize): void {
    this.#replay.resize(size);
    this.#filters?.stdout.resize(size);
  }

  #checked(options: JobReadOptions): JobReadOptions {
    checkFields('options', options, READ_OPTIONS);
    const { plain, maxLength } = options;
    checkPlain(plain, this.#plan.encoding);
    if (maxLength !== undefined) {
      checkLength('options.maxLength', maxLength);
      checkIsForText('options.maxLength', maxLength, this.#plan.encoding);
    }
    return { plain, maxLength };
  }

  readonly #announce: OutputReader = (stream, characters, decode) => {
    const { onOutput } = this.#plan;
    if (this.#both !== this.outputs[stream]) this.#both.add(characters);
    this.#replay.note(characters);
    if (this.listeners.size === 0 && !onOutput) return;
    const text = decode();
    for (const listener of this.listeners) listener(text);
    onOutput?.(text, stream);
  };
}

function checkLength(name: string, value: unknown): void {
  if (typeof value !== 'number') throw invalidType(name, 'of type number', value);
  if (value >= 0 && (Number.isInteger(value) || value === Number.POSITIVE_INFINITY)) return;
  throw outOfRange(name, 'a whole number of characters, or Infinity', value);
}
