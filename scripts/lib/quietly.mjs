import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { root } from './places.mjs';

/** Runs a build tool from node_modules, and shows its output only if it warns or fails. */
export function runQuietly(tool, args) {
  const script = createRequire(import.meta.url).resolve(tool);
  const { status, error, stdout, stderr } = spawnSync(process.execPath, [script, ...args], {
    cwd: root,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw error;
  const output = stdout + stderr;
  if (status !== 0 || /warning[: ]/i.test(output)) process.stderr.write(output);
  if (status !== 0) process.exit(status ?? 1);
}
