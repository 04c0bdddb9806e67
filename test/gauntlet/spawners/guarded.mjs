import { spawn } from 'procguard';

export default function start(file, args, options) {
  const child = spawn(file, args, { stdio: 'ignore', ...options });
  return { containment: child.containment, stop: () => child.stop() };
}
