import { type InputWaiter, tryAddon } from '../binding/index.js';
import type { TreeGuard } from '../guard/index.js';
import { afterPoll } from '../runtime/index.js';
import type { Look } from './looks.js';
import type { Recorder } from './recorder.js';
import { SEQUENCE } from './sequences.js';

// Enough for the escape sequences that follow the end of a line.
const TAIL_BYTES = 1024;

export function promptFinder({ driver }: TreeGuard, recorder: Recorder): Look {
  return async () => {
    const waiter = tryAddon() instanceof Error ? undefined : driver?.inputWaiter();
    if (!waiter) return undefined;
    // The question has been read from the command, but may still be on its way to this thread.
    const before = recorder.transcript.end;
    await new Promise<void>((resolve) => afterPoll(resolve));
    if (recorder.transcript.end !== before || !isAsking(waiter, recorder)) return undefined;
    // Meanwhile it may have been answered.
    const again = driver?.inputWaiter();
    if (again?.pid !== waiter.pid) return undefined;
    return { met: 'prompt', prompt: { pid: again.pid, name: again.name, secret: again.isSecret } };
  };
}

// An event loop polls the input while it works too. It asks only if its output looks like a question.
function isAsking(waiter: InputWaiter, { transcript, dialogue }: Recorder): boolean {
  if (waiter.isBlocked) return true;
  if (transcript.end <= dialogue.echoedTo) return false;
  if (waiter.readsKeys) return true;
  const { text } = transcript.read(Math.max(dialogue.echoedTo, transcript.end - TAIL_BYTES));
  return /[^\r\n]\r*$/.test(text.replace(new RegExp(SEQUENCE, 'g'), ''));
}
