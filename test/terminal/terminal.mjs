import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { scenarioCommand } from '../gauntlet/scenario.mjs';
import { spawn } from '../helpers/node-pty.mjs';
import { until } from '../helpers/processes.mjs';

export const CTRL_C = '\x03';
export const CTRL_Z = '\x1a';
export const PROMPT = 'prompt>';
export const BASH = ['bash', ['--norc', '--noprofile', '--noediting', '-i']];

/** Runs a command on a real pseudo-terminal, which is hung up when the test ends. */
export function openTerminal(context, [file, args], env) {
  const settings = { PS1: PROMPT, HISTFILE: '', LC_ALL: 'C', ...env };
  const pty = spawn(file, args, { cols: 200, rows: 24, env: { ...process.env, ...settings } });
  let unread = '';
  let running = true;
  pty.onData((text) => {
    unread += text;
  });
  const exited = new Promise((resolve) => pty.onExit(resolve)).finally(() => {
    running = false;
  });
  context.onTestFinished(() => {
    if (running) pty.kill('SIGKILL');
    return exited;
  });

  return {
    pid: pty.pid,
    exited,
    type: (text) => pty.write(text),
    resize: (columns) => pty.resize(columns, 24),
    kill: (signal) => pty.kill(signal),
    hangUp: () => pty.destroy(),
    /** Waits for output that matches, and consumes everything up to its end. */
    async read(pattern) {
      const match = await until(() => unread.match(pattern), `${pattern} is shown`).catch(
        (error) => {
          throw new Error(`${error.message}. The terminal shows:\n${unread}`);
        },
      );
      unread = match.input.slice(match.index + match[0].length) + unread.slice(match.input.length);
      return match;
    },
    /** The value that a scenario next reports under this key. */
    async next(key) {
      return JSON.parse((await this.read(new RegExp(`\\{"${key}":.*\\}(?=\\r*\\n)`)))[0])[key];
    },
    modes() {
      const device = openSync(pty.ptsName, constants.O_RDONLY | constants.O_NOCTTY);
      try {
        return execFileSync('stty', ['-g'], { stdio: [device, 'pipe', 'pipe'], encoding: 'utf8' });
      } finally {
        closeSync(device);
      }
    },
  };
}

/** Runs a scenario as the foreground job of an interactive shell. */
export async function startJob(context, input, scenario) {
  const [node, [script, plan]] = scenarioCommand(scenario, input);
  const terminal = openTerminal(context, BASH, { NODE: node, SCRIPT: script, PLAN: plan });
  await terminal.read(PROMPT);
  terminal.type('"$NODE" "$SCRIPT" "$PLAN"\n');
  return terminal;
}

/** Waits for the shell's prompt, and asks it for the status of the last job. */
export async function lastStatus(terminal) {
  await terminal.read(PROMPT);
  terminal.type('echo "status=$?"\n');
  return Number((await terminal.read(/status=(\d+)\r/))[1]);
}
