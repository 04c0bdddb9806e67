// Each takes all that is left of something, and gives it back through `free(count)`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { RESERVED_PIDS } from '../../helpers/pid-limit.mjs';

export function takeDescriptors() {
  const held = [];
  try {
    for (;;) held.push(openSync('/dev/null'));
  } catch (error) {
    if (error.code !== 'EMFILE') throw error;
  }
  return (count = held.length) => {
    for (const descriptor of held.splice(0, count)) closeSync(descriptor);
  };
}

/** Only where pid_max is the namespace's own. */
export async function takePids() {
  writeFileSync('/proc/sys/kernel/ns_last_pid', String(RESERVED_PIDS));
  writeFileSync('/proc/sys/kernel/pid_max', String(RESERVED_PIDS + 16));
  const held = [];
  for (;;) {
    const child = spawn('sleep', ['60'], { stdio: 'ignore' });
    const [error] = await once(child, child.pid ? 'spawn' : 'error');
    if (error?.code === 'EAGAIN') break;
    if (error) throw error;
    held.push(child);
  }
  const end = (child) => child.kill() && once(child, 'exit');
  return (count = held.length) => Promise.all(held.splice(0, count).map(end));
}
