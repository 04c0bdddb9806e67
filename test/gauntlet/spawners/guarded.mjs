import { spawn } from 'procguard';
import { ONCE_READY } from '../../helpers/limits.mjs';
import { isFullRun } from '../../helpers/tiers.mjs';

// A tree's timeout holds while the event loop is blocked, and must not end a shape half built. So
// the full run gives it time, and otherwise an abort stands in for it.
const limitFor = (timeout) =>
  isFullRun ? { timeout: ONCE_READY } : { signal: AbortSignal.timeout(timeout) };

export default function start(file, args, { timeout, ...options }) {
  const child = spawn(file, args, {
    stdio: 'ignore',
    ...options,
    ...(timeout && limitFor(timeout)),
  });
  child.on('error', (error) => {
    if (error.name !== 'AbortError') throw error;
  });
  return { containment: child.containment, stop: () => child.stop() };
}
