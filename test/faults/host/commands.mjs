// spawn and run behind one face, so that a scenario is written once for both.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, spawn } from 'procguard';
import { hasPulse } from '../../gauntlet/pulse.mjs';
import { until } from '../../helpers/processes.mjs';

// Of builtins only: it needs one pid.
const ECHO = 'read -r line; echo "$line"; echo "$#" >&2; exit 5';

function viaSpawn(file, args, { input, ...options }) {
  let child;
  try {
    child = spawn(file, args, options);
  } catch (error) {
    return { finished: { error: error.code } };
  }
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name]?.on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin?.on('error', () => {}).end(input);
  const finished = new Promise((resolve) => {
    child.on('error', (error) => resolve({ error: error.code }));
    child.on('close', (code, signal) => resolve({ code, signal, ...output }));
  });
  return { started: child, finished: child.ended.then(() => finished) };
}

function viaRun(file, args, options) {
  const running = run(file, args, options);
  const finished = running.then(({ outcome, error, exitCode, signal, stdout, stderr }) =>
    outcome === 'spawn-failed' ? { error: error.code } : { code: exitCode, signal, stdout, stderr },
  );
  return { started: running.started, finished };
}

export function commandsFor({ api, containment }) {
  const via = { spawn: viaSpawn, run: viaRun }[api];
  const start = (file, args, options) =>
    via(file, args, { containment, gracePeriod: 20, ...options });

  /** Resolves with `{ error }`, or with the status and output of a command that uses 0, 1 and 2. */
  function echo({ args = [], ...options } = {}) {
    return start('/bin/sh', ['-c', ECHO, 'sh', ...args], { input: 'hello\n', ...options }).finished;
  }

  /** Starts the `{ command, directory }` of a specimen, and waits until its shape is complete. */
  async function hold({ command, directory, ready = 1 }, options) {
    const { started, finished } = start(...command, options);
    const guard = await started;
    const log = () => readFileSync(join(directory, 'log'), 'utf8');
    await until(() => log().match(/^ready/gm)?.length >= ready, 'the shape is complete');
    return {
      guard,
      keeper: Number(log().match(/^leader \d+ (\d+)/m)[1]),
      /** `recover` ends a fault under which the tree could not be observed. */
      async stop(recover) {
        const report = await guard.stop();
        recover?.();
        return { ...report, alive: hasPulse(directory), leader: await finished };
      },
    };
  }

  return { start, echo, hold };
}
