import { spawn } from 'node:child_process';
import { hookHost } from './host-hooks.mjs';

const hold = hookHost();

export default function start(file, args, { timeout }) {
  const child = spawn(file, args, { stdio: 'ignore', detached: true });
  return hold(() => killGroup(child), timeout);
}

function killGroup({ pid }) {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
