import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE = 4;

/**
 * Visits the items in order, and lets the event loop run every few milliseconds. Small synchronous
 * calls paced like this cost a fraction of as many trips through the thread pool.
 */
export async function mapInSlices<T, R>(
  items: Iterable<T>,
  visit: (item: T) => R | Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  let sliceEnd = performance.now() + SLICE;
  for (const item of items) {
    results.push(await visit(item));
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + SLICE;
  }
  return results;
}
