import { spawn } from 'node:child_process';

export default function start(file, args, options) {
  const child = spawn(file, args, { stdio: 'ignore', ...options });
  return { stop: () => void child.kill() };
}
