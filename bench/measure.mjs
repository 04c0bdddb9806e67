/**
 * Runs the contenders in turn, round after round, so that they share the machine's noise, and
 * returns each one's median in milliseconds. A contender that returns a number has timed itself.
 */
export async function interleave(contenders, { rounds, warmUp = Math.ceil(rounds / 10) }) {
  const entries = Object.entries(contenders);
  const samples = new Map(entries.map(([name]) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, contender] of round % 2 ? entries.toReversed() : entries) {
      const start = performance.now();
      const own = await contender();
      if (round >= 0)
        samples.get(name).push(typeof own === 'number' ? own : performance.now() - start);
    }
  }
  return Object.fromEntries([...samples].map(([name, times]) => [name, median(times)]));
}

function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
