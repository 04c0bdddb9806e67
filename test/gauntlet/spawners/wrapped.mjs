import { spawn } from 'node:child_process';
import { wrap } from 'procguard';

/** Stops as foreign spawners do: SIGKILL to the wrapper, or with `detached` to its group. */
export default function start(file, args, { timeout, detached, ...options }) {
  const wrapped = wrap(file, args, { leftovers: 'keep', ...options });
  const settings = { stdio: 'ignore', killSignal: 'SIGKILL', timeout, detached };
  const wrapper = spawn(wrapped.command, wrapped.args, settings);
  return {
    stop() {
      const running = wrapper.exitCode === null && wrapper.signalCode === null;
      if (running) process.kill(detached ? -wrapper.pid : wrapper.pid, 'SIGKILL');
    },
  };
}
