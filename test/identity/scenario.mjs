import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { describe } from 'vitest';
import { inNamespace, needNamespace } from '../helpers/namespace.mjs';
import { specimenProgram } from './specimens.mjs';

/**
 * Runs `body` in another Node process and returns its result. It travels as source text, so all it
 * can use is its argument: procguard's exports, the specimen, process and blocking helpers, `fs`,
 * `childProcess`, `childrenOf`, `core`, `openLedger`, `treeKill`, `codeOf`, `once`, `delay`
 * and `input`.
 * `via` is a command that the Node command is appended to.
 */
export async function elsewhere(body, { input, via = [], env } = {}) {
  specimenProgram();
  const url = (path) => JSON.stringify(new URL(path, import.meta.url).href);
  const source = `
    import * as fs from 'node:fs';
    import * as childProcess from 'node:child_process';
    import { once } from 'node:events';
    import { setTimeout as delay } from 'node:timers/promises';
    import * as procguard from ${url('../../dist/index.mjs')};
    import core from ${url('../../dist/core.js')};
    import { openLedger } from ${url('../../dist/ledger.mjs')};
    import treeKill from ${url('../../dist/tree-kill.mjs')};
    import { childrenOf } from ${url('../gauntlet/inspect.mjs')};
    import * as blocking from ${url('../run/blocking.mjs')};
    import * as specimens from ${url('./specimens.mjs')};
    import * as processes from ${url('../helpers/processes.mjs')};
    const codeOf = async (call) => { try { await call(); return 'no error'; } catch (error) { return error.code; } };
    const tools = { ...procguard, ...specimens, ...processes, ...blocking, childrenOf, core, openLedger, treeKill, fs, childProcess, codeOf, once, delay };
    const result = await (${body})({ ...tools, input: ${JSON.stringify(input)} });
    fs.writeSync(1, JSON.stringify(result));
    process.exit();`;
  const [file, ...args] = [...via, process.execPath, '--input-type=module', '-e', source];
  const { stdout } = await promisify(execFile)(file, args, {
    env: { ...process.env, ...env },
  }).catch(({ code, signal, stderr }) => {
    throw new Error(`The scenario ended with ${signal ?? code}: ${stderr}`);
  });
  return JSON.parse(stdout);
}

/** As `elsewhere`, in a PID namespace of its own. */
export function isolated(context, body, { via = [], ...options } = {}) {
  needNamespace(context);
  return elsewhere(body, { ...options, via: [...inNamespace('env').flat(), ...via] });
}

/** A `via` that runs a shell script, in which `"$@"` is the scenario. */
export function shell(script) {
  return ['sh', '-c', script, 'sh'];
}

/** A `via` that hides /proc, through which a Node linked against $ORIGIN finds its libraries. */
export function withoutProc() {
  const origin = `LD_ORIGIN_PATH=${dirname(process.execPath)}`;
  return [...shell('mount -t tmpfs none /proc && exec "$@"'), 'env', origin];
}

/** A suite that leans on /proc, and so is not registered elsewhere. */
export function onLinux(name, suite) {
  if (process.platform === 'linux') describe(name, suite);
}
