import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { start } from '../ledger/helpers.mjs';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export function startCli(context, args, options) {
  return start(context, process.execPath, [CLI, ...args], options);
}

export async function finished(child) {
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ]);
  return { stdout, stderr, code, signal };
}

export function cli(context, args, options) {
  return finished(startCli(context, args, options));
}
