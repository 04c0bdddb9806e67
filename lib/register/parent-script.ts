import { basename, resolve } from 'node:path';
import type { Command } from '../request/index.js';
import { existsSync, readFileSync, statSync } from '../runtime/index.js';
import { packagedFile, quoteOption } from './flags.js';

const VARIABLE = 'NODE_OPTIONS=';
const RESTRICTING_FLAG =
  /(^|\s)--((experimental-)?(permission|policy|(default-)?config-file)|build-snapshot|snapshot-blob)/;

/**
 * Has a child that is Node load parent-entry.ts first, which takes itself out of NODE_OPTIONS again.
 * Not where the child might be unable to read that file, as it would then fail to start.
 */
export function withParentScript(command: Command): Command {
  const { file, argv, env, uid } = command;
  if (!/^node(js)?$/.test(basename(file)) || uid !== undefined) return command;
  const index = env.findIndex((pair) => pair.startsWith(VARIABLE));
  const given = env[index]?.slice(VARIABLE.length);
  if ([...argv, given ?? ''].some((word) => RESTRICTING_FLAG.test(word))) return command;
  const script = packagedFile('parent.js');
  if (!script || !existsSync(script) || takesOptionsFromFile(command)) return command;
  const pair = `${VARIABLE}--require ${quoteOption(script)}${given === undefined ? '' : ` ${given}`}`;
  return { ...command, env: index < 0 ? [...env, pair] : env.with(index, pair) };
}

// The NODE_OPTIONS of an `--env-file` count only if the environment has none.
function takesOptionsFromFile({ argv, cwd = '' }: Command): boolean {
  return argv.some((word, index) => {
    const flag = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(word);
    if (!flag) return false;
    const path = resolve(cwd, flag[1] ?? argv[index + 1] ?? '');
    try {
      // Reading a pipe would take its contents from the child.
      return !statSync(path).isFile() || readFileSync(path).includes('NODE_OPTIONS');
    } catch {
      return false;
    }
  });
}
