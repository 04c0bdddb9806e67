import { execa } from 'execa10';

// With pipes, execa's clean-up stays armed for as long as a descendant holds them.
export default function start(file, args, { timeout }) {
  const options = { killDescendants: true, killSignal: 'SIGKILL', cleanup: true, reject: false };
  const subprocess = execa(file, args, { ...options, stdin: 'ignore', timeout });
  return { stop: () => void subprocess.kill() };
}
