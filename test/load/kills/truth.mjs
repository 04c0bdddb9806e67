// What the commands print, and what may therefore be said of them.
import assert from 'node:assert/strict';

const FIRST = 1_000_000;
const LINES = { stays: 5000, ends: 300_000 };
const STATUS = 7;
// A shell passes these on if its child is signalled first.
const SIGNALLED = [null, 128 + 9, 128 + 15];
let printed;

/** Every member holds the FIFO `pulse` of its directory. */
export function scriptOf(kind) {
  const print = `seq ${FIRST} ${FIRST + LINES[kind] - 1}`;
  const rest = kind === 'ends' ? `${print} && exit ${STATUS}` : `sleep 600 & ${print}; sleep 600`;
  return `exec 3<>pulse 2>/dev/null; ${rest}`;
}

/** Waits for the job's end. */
export async function viewOf(job) {
  const early = job.read();
  const { ok, outcome, exitCode, reason, stdout, error } = await job.result;
  return { reads: [early, job.read()], ok, outcome, exitCode, reason, stdout, error: error?.code };
}

export function checkView(kind, { reads, stdout, ...result }) {
  printed ??= Array.from({ length: LINES.ends }, (_, line) => `${FIRST + line}\n`).join('');
  const total = LINES[kind] * `${FIRST}\n`.length;
  for (const { text, cursor, missedBytes } of reads) {
    assert.ok(cursor <= total, `${cursor} bytes of ${total} were read`);
    assert.equal(missedBytes + text.length, cursor);
    assert.ok(text === printed.slice(missedBytes, cursor), `Wrong bytes before ${cursor}`);
  }
  const { cursor } = reads.at(-1);
  const [gap = '', omitted = 0] = /^\n\[\.{3} (\d+) bytes omitted \.{3}\]\n/.exec(stdout) ?? [];
  const isTrue = stdout.slice(gap.length) === printed.slice(Number(omitted), cursor);
  assert.ok(isTrue, `Wrong bytes in a result of ${cursor}: ${stdout.slice(0, 60)}`);
  const said = JSON.stringify({ ...result, cursor });
  assert.equal(result.ok, false, said);
  if (result.error === 'ERR_PROCGUARD_UNAVAILABLE') {
    // The keeper was killed before it had answered.
    assert.equal(result.exitCode, null, said);
  } else if (result.outcome === 'aborted') {
    assert.ok([...SIGNALLED, ...(kind === 'ends' ? [STATUS] : [])].includes(result.exitCode), said);
  } else {
    assert.deepEqual([kind, result.exitCode, cursor], ['ends', STATUS, total], said);
  }
}
