// Stand-ins for daemons and shared programs, which need no package.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { killAfterTest } from '../helpers/processes.mjs';
import { scratchDirectory } from '../helpers/scratch.mjs';

const DETACHED = '</dev/null >/dev/null 2>&1';

/** Shell lines. Each leaves one process, and returns once that has written `<name>.pid`. */
export const LEAVES = {
  job: leave('job', 'sh', 'sleep 600'),
  daemon: leave('daemon', 'setsid sh', 'sleep 600', DETACHED),
  piped: leave('piped', 'setsid sh', 'sleep 600'),
  shared: `${leave('shared', 'setsid sh', './watchman 600', DETACHED)}
    until grep -qx watchman /proc/$(cat shared.pid)/comm; do sleep 0.01; done`,
};

export function leave(name, shell, command, redirections = '') {
  return `${shell} -c 'echo $$ >${name}.pid; exec ${command}' ${redirections} &
    until [ -s ${name}.pid ]; do sleep 0.01; done`;
}

/** A directory in which those lines work. `pidOf` also has the process killed after the test. */
export function placeFor(context) {
  const cwd = scratchDirectory(context);
  copyFileSync('/bin/sleep', join(cwd, 'watchman'));
  const pidOf = (name) => {
    const pid = Number(readFileSync(join(cwd, `${name}.pid`), 'utf8'));
    killAfterTest(context, pid);
    return pid;
  };
  return { cwd, pidOf };
}

export const pidsIn = (list = []) => list.map(({ pid }) => pid);
