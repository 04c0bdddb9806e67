import { spawn } from 'procguard/pty';

export default function start(file, args, { timeout, ...options }) {
  const pty = spawn(file, args, options);
  // It has no such option, so its users do this. A plain kill() would keep what ignores SIGHUP.
  if (timeout) setTimeout(() => pty.kill('SIGTERM'), timeout);
  return pty;
}
