// What a careful program adds by hand, so that its children end when it does.
import { isMainThread } from 'node:worker_threads';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/**
 * Returns `hold(kill, timeout)`, which gives the gauntlet's handle on a child. Every `kill` is
 * awaited before a signal or an exception ends the host. At 'exit' nothing can be awaited.
 */
export function hookHost() {
  const kills = [];
  const killAll = () => Promise.all(kills.splice(0).map((kill) => kill()));
  process.on('exit', killAll);
  process.on('uncaughtException', () => killAll().then(() => process.exit(1)));
  for (const signal of isMainThread ? SIGNALS : []) {
    process.once(signal, () => killAll().then(() => process.kill(process.pid, signal)));
  }
  return function hold(kill, timeout) {
    kills.push(kill);
    if (timeout) setTimeout(kill, timeout);
    return { stop: async () => void (await kill()) };
  };
}
