import { spawnSync } from 'node:child_process';
import { need } from './requirements.mjs';

const flags = [...(process.getuid?.() === 0 ? [] : ['-Ur']), '-pf', '--mount-proc', '--kill-child'];
let available;

/**
 * `[file, args]` that run a command as PID 1 of new PID and mount namespaces, in a session of its
 * own, so that no signal can leave them. Everything in there ends with the command.
 */
export function inNamespace(file, args = []) {
  return ['unshare', [...flags, 'setsid', file, ...args]];
}

export function needNamespace(context) {
  available ??= spawnSync(...inNamespace('true')).status === 0;
  need(context, available, 'PID namespaces cannot be created here');
}
