import { spawn } from 'node:child_process';
import treeKill from 'tree-kill';
import { hookHost } from './host-hooks.mjs';

const hold = hookHost();

// Left in the host's group, its children also get whatever is sent to that.
export default function start(file, args, { timeout }) {
  const { pid } = spawn(file, args, { stdio: 'ignore' });
  return hold(() => new Promise((resolve) => treeKill(pid, 'SIGKILL', resolve)), timeout);
}
