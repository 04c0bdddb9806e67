// A command that is hard to get rid of. Each of its processes prints its role and pid.
import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const role = process.argv[2] ?? 'child';

function start(nextRole, options) {
  const args = [fileURLToPath(import.meta.url), nextRole];
  return spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'inherit'], ...options });
}

if (role === 'launcher') {
  start('daemon', { detached: true, env: {} }).unref();
} else {
  if (role === 'child') {
    start('grandchild');
    start('launcher');
  } else {
    process.on('SIGTERM', () => {});
  }
  setInterval(() => {}, 60_000);
  console.log(`${role} ${process.pid}`);
}
